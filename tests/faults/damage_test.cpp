// Bytes that a disk has changed. SQLite notices only some, and a call may well succeed; but it must
// end, and if it fails it must say that the store is damaged.

#include <iostream>
#include <random>

#include "inorder/replay_into.hpp"
#include "support/app.hpp"
#include "support/trials.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;

class Damaged : public App {
 protected:
  static constexpr std::size_t page = 4096;

  Damaged() {
    options.durability = Durability::normal;
    options.upkeep.flush_every = 128;
    on("level").key(under("level")).highest(&Note::number).apply(note_run);
    on("count").key(under("count")).sequence(&Note::number, 1).timeout(1h).apply(note_run);
    on("sorted").key(under("sorted")).highest(&Note::number, &Note::number).window(1h).apply();
    on("child").after(under("level")).after(under("parent")).timeout(2h).apply();
    on("delete").key(under("level")).tombstone().erase().apply();
  }

  static std::vector<Event> some_events(int first, int count) {
    constexpr std::array types{"level", "count", "count", "sorted", "child", "other", "level"};
    std::mt19937 random(first);
    std::vector<Event> made;
    for (int id = first; id < first + count; ++id) {
      const std::string thing = std::to_string(random() % 8);
      made.push_back({id % 250 == 0 ? "delete" : types.at(random() % types.size()),
                      thing + " " + std::to_string(1 + random() % 40), std::to_string(id)});
    }
    return made;
  }

  /// Zeros, stray bytes or another page's contents, anywhere but on the first page.
  static std::string spoilt(std::string bytes, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto some_page = [&] { return page * (1 + random() % (bytes.size() / page - 1)); };
    const std::size_t start = some_page();
    if (seed % 3 == 0) {
      const std::size_t size = 1 + random() % 512;
      bytes.replace(start + page - size, size, size, '\0');
    } else if (seed % 3 == 1) {
      for (auto left = 1 + random() % 40; left > 0; --left)
        bytes[start + page - 1 - random() % (page / 2)] = static_cast<char>(random());
    } else {
      bytes.replace(start, page, bytes.substr(some_page(), page));
    }
    return bytes;
  }

  void look(Reader& log) const {
    log.status(clock.reader()());
    for (const char* thing : {"count:1", "level:2", "sorted:3"}) log.history(thing);
    log.explain("count:1");
    log.explain(590);
  }

  /// As `inorder tail` does.
  static void read_to_the_end(Reader& log) {
    int pages = 0;
    for (Page next; !(next = log.applied(next.next, 50)).events.empty();)
      require(++pages < 1000, "the applied events never end");
  }

  std::vector<std::function<void()>> calls() {
    const auto reading = [this](auto body) {
      return [this, body] { View::open(file).value().read(body).value(); };
    };
    return {reading([this](Reader& log) { look(log); }), reading(read_to_the_end),
            reading([](Reader& log) { log.verify(); }),
            [this] { store().ingest(some_events(500, 200)).value(); },
            [this] { store().close_windows().value(); },
            [this] { write([](Batch& batch) { batch.retry({}); }); },
            [this] { write([](Batch& batch) { batch.reset("count:2"); }); },
            [this] { write([](Batch& batch) { batch.erase_prefix("count:"); }); },
            // Damage to a name looks like a renamed rule, which is refused otherwise.
            [this] { store().replay("level", {}, Rerun::allow).value(); },
            [this] {
              std::filesystem::remove(folder / "new.db");
              View old = View::open(file).value();
              replay_into(old, folder / "new.db", rules, options).value();
            },
            [this] { store().prune({.events = 1h, .ids = 2h}).value(); }};
  }
};

TEST_F(Damaged, AColumnThatHoldsTheWrongKindOfValueIsNamedAsDamage) {
  store().ingest(some_events(1, 50)).value();
  restart();
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE)
      .exec(
          "UPDATE inorder_log SET meta = 7 WHERE ordinal = 20;"
          "UPDATE inorder_log SET meta = '{' WHERE ordinal = 21;"
          "INSERT INTO inorder_counts VALUES (1, 402, 1)");
  EXPECT_EQ(code_of(store().read([](Reader& reader) { return reader.event_at(21); })),
            Code::corrupt);
  EXPECT_EQ(code_of(store().read([](Reader& reader) { return reader.status(start_time); })),
            Code::corrupt);
  clock.pass(24h);
  EXPECT_EQ(code_of(store().prune({.events = 1h})), Code::corrupt);
}

TEST_F(Damaged, EveryCallEndsAndAnErrorNamesTheDamage) {
  store().ingest(some_events(1, 400)).value();
  clock.pass(24h);
  store().ingest(some_events(401, 200)).value();
  restart();
  clock.pass(24h);
  const std::string whole = read_file(file);

  int noticed = 0;
  const std::uint64_t count = trials(30, 3000);
  for (std::uint64_t seed = fault_seed(); seed < fault_seed() + count; ++seed) {
    const std::string bytes = spoilt(whole, seed);
    int number = 0;
    for (const std::function<void()>& call : calls()) {
      for (const char* side : {"-wal", "-shm"}) std::filesystem::remove(file.string() + side);
      write_file(file, bytes);
      const Result<> result = attempt(call);
      restart();
      ++number;
      if (result) continue;
      // What the call names may be the very thing that was lost.
      const Error& error = result.error();
      EXPECT_TRUE(error.code == Code::corrupt || error.code == Code::not_found ||
                  error.message.find("has lost events") != std::string::npos ||
                  error.message.find("app migration 1") != std::string::npos)
          << "seed " << seed << ", call " << number << ": " << error.message;
      ++noticed;
    }
  }
  EXPECT_GT(noticed, count);
  std::cout << "damaged files: " << count << "\n";
}

}  // namespace
}  // namespace inorder::test
