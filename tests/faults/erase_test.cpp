// Erased text must be in no file.

#include <algorithm>
#include <random>
#include <set>

#include "faults/on_disk.hpp"
#include "support/trials.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class Erased : public OnDisk {
 protected:
  Erased() {
    options.durability = Durability::normal;
    const auto quote = [](Transaction& tx, const Note& note) {
      if (note.number % 3 == 0) throw std::runtime_error("cannot take " + tx.event().payload);
    };
    on("level").key(under("level")).highest(&Note::number).retry({5s}).apply(quote);
    on("sorted").key(under("sorted")).highest(&Note::number).window(8s).apply();
    on("child").after(under("level")).timeout(5s).apply(quote);
    on("delete-level").key(under("level")).tombstone().erase().apply();
    on("delete-sorted").key(under("sorted")).tombstone().erase().apply();
  }

  static std::string secret(std::uint64_t thing) { return "<SECRET" + std::to_string(thing) + ">"; }

  /// The things of which some text is in some file.
  [[nodiscard]] std::set<std::uint64_t> things_in_files(Loss loss = Loss::nothing) const {
    std::set<std::uint64_t> found;
    for (const auto& [name, bytes] : disk.image(loss)) {
      for (std::size_t at = 0; (at = bytes.find("<SECRET", at)) != std::string::npos;) {
        char* end = nullptr;
        const std::uint64_t thing = std::strtoull(bytes.c_str() + (at += 7), &end, 10);
        if (*end == '>') found.insert(thing);
      }
    }
    return found;
  }

  /// Events of these things for a while, some of them longer than a page, with pruning.
  void live(std::uint64_t first, const std::function<void()>& now_and_then) {
    for (int second = 0; second < 12; ++second, clock.pass(1s)) {
      write([&](Batch& batch) {
        for (int i = 0; i < 50; ++i) {
          const std::uint64_t thing = first + random() % things;
          std::string payload = std::to_string(thing) + " " + std::to_string(random() % 50) + " ";
          const std::size_t size = random() % (random() % 20 == 0 ? 12'000 : 300);
          for (payload += secret(thing); payload.size() < size;) payload += secret(thing);
          batch.ingest({types.at(random() % types.size()), payload});
        }
      });
      if (random() % 5 == 0) store().prune({.events = (random() % 6) * 1s}).value();
      if (random() % 4 == 0) now_and_then();
    }
  }

  /// Erases every other thing, so that the pages stay in use, and looks for what is left.
  void expect_to_erase(std::uint64_t first, bool by_tombstones) {
    const std::string kept_sql = "SELECT payload FROM inorder_log WHERE CAST(payload AS INT) % 2";
    const Lines kept = sql(kept_sql);
    const Receipt receipt = write([&](Batch& batch) {
      for (std::uint64_t thing = first; thing < first + things; thing += 2) {
        for (const std::string rule : {"level", "sorted"}) {
          if (by_tombstones) batch.ingest({"delete-" + rule, std::to_string(thing)});
          if (!by_tombstones) batch.erase(key(rule, thing));
        }
      }
    });
    ASSERT_FALSE(receipt.erasure_pending);
    EXPECT_TRUE(sql(kept_sql) == kept);
    tick_after(10s);  // Whatever the cache still holds would now be written.
    std::set<std::uint64_t> found = things_in_files();
    EXPECT_GT(std::erase_if(found, [](std::uint64_t thing) { return thing % 2 == 1; }), 0);
    ASSERT_THAT(found, IsEmpty()) << "from " << first;
  }

  void live_and_erase(const std::function<void()>& now_and_then) {
    const std::uint64_t rounds = trials(3, 40);
    for (std::uint64_t round = 0; round < rounds && !HasFailure(); ++round) {
      live(round * things, now_and_then);
      expect_to_erase(round * things, round % 2 == 1);
    }
    EXPECT_THAT(store().read([](Reader& reader) { return reader.verify(); }).value(), IsEmpty());
  }

  static constexpr std::uint64_t things = 120;
  std::vector<std::string> types{"level", "level", "child"};
  std::mt19937_64 random{fault_seed()};
};

// SQLite moves rows between pages as others come and go, and may leave copies behind.
TEST_F(Erased, TextIsGoneWhereverItsRowHasBeenMoved) {
  live_and_erase([&] { restart(); });
}

// A window sorts events that have no id by their payloads.
TEST_F(Erased, TextIsGoneFromWindows) {
  types.emplace_back("sorted");
  live_and_erase([&] { restart(); });
}

TEST_F(Erased, TextIsGoneThoughAShellHasCheckpointedOrClosedLast) {
  live_and_erase([&] {
    SQLite::Database other = shell();
    other.exec("INSERT INTO ran (payload) VALUES (zeroblob(9000)); PRAGMA wal_checkpoint");
    if (random() % 2 == 0) restart();
  });
}

TEST_F(Erased, TextIsGoneThoughAShellHasVacuumed) {
  live_and_erase([&] { shell().exec("VACUUM"); });
}

TEST_F(Erased, TextIsGoneThoughTheAppHasIndexedIt) {
  store();
  // The full stop keeps the bytes of a rowid from completing a secret that is cut short.
  shell().exec("CREATE INDEX mine ON inorder_log (substr(payload, 1, 30) || '.')");
  live_and_erase([] {});
}

TEST_F(Erased, TextIsGoneFromAFileWithSmallPagesThatShrinksByItself) {
  shell().exec("PRAGMA page_size = 512; PRAGMA auto_vacuum = FULL; CREATE TABLE own (x)");
  live_and_erase([] {});
}

// Erasing much rewrites every page, so these erase little, and choose what has most copies.
class Strays : public Erased {
 protected:
  /// Leaves a WAL in which pruning has moved the rows of the watermarks' holders.
  void prune_around_holders() {
    options.durability = Durability::full;
    write([&](Batch& batch) {
      for (std::uint64_t thing = 0; thing < holders; ++thing) {
        batch.ingest({"level", std::to_string(thing) + " 1 " + secret(thing)});
        for (auto left = random() % 4; left > 0; --left)
          batch.ingest({"other", std::string(random() % 100, '.')});
      }
    });
    clock.pass(1h);
    store().prune({.events = 1min}).value();
  }

  void expect_to_erase_the_most_copied() {
    const std::string bytes = read_file(file);
    std::vector<int> copies(holders);
    for (std::size_t at = 0; (at = bytes.find("<SECRET", at)) != std::string::npos;)
      ++copies.at(std::strtoull(bytes.c_str() + (at += 7), nullptr, 10));
    for (int round = 0; round < 10; ++round) {
      const auto most = std::ranges::max_element(copies);
      const auto thing = static_cast<std::uint64_t>(most - copies.begin());
      ASSERT_GT(std::exchange(*most, 0), 0);
      ASSERT_FALSE(write([&](Batch& batch) { batch.erase(key("level", thing)); }).erasure_pending);
      EXPECT_EQ(read_file(file).find(secret(thing)), std::string::npos) << thing;
    }
  }

  static constexpr std::uint64_t holders = 1000;
};

TEST_F(Strays, AreGoneThoughAShellClosedLast) {
  prune_around_holders();
  {
    const SQLite::Database last = shell();
    restart();
  }
  expect_to_erase_the_most_copied();
}

TEST_F(Strays, AreGoneThoughAnotherProgramWasTheFirstToOpenAfterAKill) {
  prune_around_holders();
  const Image killed = disk.image();
  restart();
  for (const auto& [name, bytes] : killed) write_file(disk / name, bytes);
  shell().exec("SELECT * FROM ran");
  expect_to_erase_the_most_copied();
}

TEST_F(Erased, ForgettingLeavesNeitherTextNorKeysNorIds) {
  types.emplace_back("sorted");
  live(0, [] {});
  send("level", secret(1000) + " 1", secret(1001));
  live(things, [] {});
  const Receipt receipt = write([](Batch& batch) {
    for (const char* prefix : {"level:", "sorted:"}) batch.forget_prefix(prefix);
  });
  EXPECT_FALSE(receipt.erasure_pending);
  EXPECT_THAT(things_in_files(), IsEmpty());
}

TEST_F(Erased, TextInAMetaFieldIsGoneToo) {
  store().ingest({"level", "a 1", "", {{"header", secret(1)}}}).value();
  ASSERT_THAT(things_in_files(), ElementsAre(1));
  write([](Batch& batch) { batch.erase("level:a"); });
  for (const Loss loss : {Loss::nothing, Loss::everything, Loss::truncations})
    EXPECT_THAT(things_in_files(loss), IsEmpty());
}

TEST_F(Erased, SaysThatItHasNotFinishedWhileAReaderCanStillSeeTheText) {
  send("level", "a 1 " + secret(1));
  SQLite::Database reader = shell();
  reader.exec("BEGIN; SELECT * FROM inorder_log");
  EXPECT_TRUE(write([](Batch& batch) { batch.erase("level:a"); }).erasure_pending);
  restart();
  EXPECT_TRUE(store().tick().value().erasure_pending);
  reader.exec("COMMIT");
  EXPECT_FALSE(store().tick().value().erasure_pending);
  EXPECT_THAT(things_in_files(), IsEmpty());
}

TEST_F(Erased, LeavesTheAppsRowidsAndFiresNoneOfItsTriggers) {
  store();
  shell().exec(
      "CREATE TABLE own (x); INSERT INTO own (rowid) VALUES (7), (70);"
      "CREATE INDEX mine ON inorder_log (payload);"
      "CREATE TRIGGER spy AFTER DELETE ON inorder_log BEGIN DELETE FROM own; END");
  send("level", "a 1 " + secret(1));
  write([](Batch& batch) { batch.erase("level:a"); });
  EXPECT_THAT(things_in_files(), IsEmpty());
  EXPECT_THAT(sql("SELECT rowid FROM own"), ElementsAre("7", "70"));
}

TEST_F(Erased, TextIsInNoCopyUnlessOneWasAskedForAndNoCopyIsRemoved) {
  send("level", "a 1 " + secret(1));
  for (const bool asks : {false, true}) {
    restart();
    options.backup_before_migrating = asks;
    options.migrations.emplace_back("INSERT INTO ran DEFAULT VALUES");
    store();
  }
  send("delete-level", "a");
  EXPECT_THAT(files_with(disk.image(), secret(1)), ElementsAre("app.db.before-2-2.bak"));
}

}  // namespace
}  // namespace inorder::test
