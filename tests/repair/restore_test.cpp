// Putting a backup or a rebuild in a store's place.

#include "inorder/restore.hpp"

#include <sqlite3.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <atomic>
#include <csignal>
#include <set>
#include <thread>

#include "inorder/replay_into.hpp"
#include "support/app.hpp"
#include "support/trials.hpp"

namespace inorder::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Restore : public App {
 protected:
  Restore() {
    options.migrations.emplace_back("CREATE TABLE notes (text)");
    on("n").key(under("k")).apply(note_run);
  }

  void send_one(const std::string& thing) { send("n", thing, thing); }
  void back_up() { store().backup(copy).value(); }

  void rebuild() {
    View view = View::open(file).value();
    replay_into(view, copy, rules, options).value();
  }

  Result<Restored> put_back(const RestoreOptions& how = {}) {
    return restore(file, copy, options, how);
  }

  void as_the_app(const char* statement) { store().connect().value()->exec(statement); }

  static Lines faults_of(const std::filesystem::path& store) {
    return View::open(store).value().read([](Reader& log) { return log.verify(); }).value();
  }

  void TearDown() override { EXPECT_THAT(faults_of(file), ElementsAre()); }

  std::filesystem::path copy = folder / "copy.db";
};

TEST_F(Restore, CarriesOverWhatWasDoneBetweenTwoEqualActionsAtOneTime) {
  on("bad").retry({}).apply([](Transaction&, const Note&) { throw std::runtime_error("no"); });
  const auto retry = [](Batch& batch) { batch.retry({}); };
  send("bad", "a", "1");
  write(retry);
  back_up();
  write([](Batch& batch) { batch.advance("k:between"); });
  write(retry);
  send_one("b");
  put_back({.rules = rules}).value();
  EXPECT_THAT(sql("SELECT key FROM inorder_watermarks ORDER BY 1"),
              ElementsAre("k:b", "k:between"));
}

TEST_F(Restore, RefusesToLoseEventsAndNeverReusesAnOrdinalOrAStep) {
  send_one("a");
  back_up();
  send_one("b");
  EXPECT_THAT(put_back().error().message, HasSubstr("1 event that the copy lacks"));
  EXPECT_THAT(ran(), ElementsAre("a", "b"));

  const Restored restored = put_back({.discard_newer = true}).value();
  EXPECT_EQ(restored.discarded, 1);
  EXPECT_THAT(rows(*restored.displaced, "SELECT payload FROM ran"), ElementsAre("a", "b"));
  EXPECT_THAT(ran(), ElementsAre("a"));
  send_one("b");  // Through the store that was open all along.
  EXPECT_THAT(sql("SELECT step, ordinal FROM inorder_applied"), ElementsAre("1|1", "3|3"));
}

TEST_F(Restore, LosesNoEventBesideALiveWriter) {
  options.durability = Durability::normal;
  send_one("0");
  rebuild();
  std::atomic<int> sent = 1;
  std::atomic<bool> stop = false;
  std::thread writer([&] {
    for (int after_stop = 0; after_stop < 5; after_stop += stop ? 1 : 0)
      send_one(std::to_string(sent++));
  });
  const Result<Restored> restored = put_back({.rules = rules});
  stop = true;
  writer.join();
  restored.value();
  EXPECT_EQ(std::ssize(ran()), sent.load());
  EXPECT_THAT(sql("SELECT count(*) = max(ordinal) FROM inorder_log"), ElementsAre("1"));
}

TEST_F(Restore, RepeatsWhatWasErasedAndForgottenSince) {
  send("n", "a 0 private", "1");
  send("n", "account 0 private", "2");
  send_one("kept");
  write([](Batch& batch) {
    batch.save_position("k:account", "5");
    batch.exec("DELETE FROM ran");
  });
  back_up();
  write([](Batch& batch) {
    batch.erase("k:a");
    batch.forget_prefix("k:acc");
  });
  EXPECT_EQ(put_back().value().erased, 2);
  restart();
  EXPECT_THAT(read_file(file), Not(HasSubstr("private")));
  EXPECT_THAT(read_file(file), Not(HasSubstr("account")));
  EXPECT_THAT(sql("SELECT ordinal, payload FROM inorder_log"), ElementsAre("1|", "3|kept"));
}

TEST_F(Restore, ErasesUnderAnErasedKeyWhatTheStoreHadAlreadyPruned) {
  on("edit").key(under("e")).highest(&Note::number).apply();
  on("purge").key(under("e")).tombstone().erase().apply();
  for (const std::string thing : {"key", "prefixed", "purged", "keyed"}) {
    for (const char* number : {" 1", " 2"}) send("edit", thing + number);
  }
  back_up();
  clock.pass(std::chrono::hours(2));
  ASSERT_EQ(store().prune({std::chrono::hours(1)}).value().events, 4);
  write([](Batch& batch) {
    batch.erase("e:key");
    batch.erase_prefix("e:pre");
  });
  send("purge", "purged");
  EXPECT_EQ(put_back({.discard_newer = true}).value().erased, 6);
  EXPECT_THAT(sql("SELECT payload FROM inorder_log WHERE NOT erased"),
              ElementsAre("keyed 1", "keyed 2"));
}

TEST_F(Restore, LetsEraseFindTextThatWasReadAgainSinceTheBackup) {
  rules.read_again_by(
      [](const Event& stored) { return std::vector<Event>{{"n", stored.payload}}; });
  write([](Batch& batch) { batch.reject("a", "it has no type"); });
  back_up();
  write([](Batch& batch) { batch.retry({}); });
  EXPECT_EQ(put_back({.rules = rules}).value().carried, 1);
  write([](Batch& batch) { batch.erase("k:a"); });
  EXPECT_THAT(sql("SELECT erased FROM inorder_log"), ElementsAre("1", "1"));
}

TEST_F(Restore, OfARebuildRefusesToLoseTheAppsOwnRows) {
  send_one("a");
  for (const char* statement : {"INSERT INTO notes VALUES (1)", "UPDATE ran SET payload = 'mine'",
                                "CREATE TABLE later AS SELECT 1 AS x"}) {
    std::filesystem::remove(copy);
    rebuild();
    as_the_app(statement);
    EXPECT_THAT(put_back().error().message, HasSubstr("has changed since")) << statement;
  }
  as_the_app("INSERT INTO ran (payload) VALUES ('by hand')");
  std::filesystem::remove(copy);
  rebuild();
  EXPECT_THAT(put_back().error().message, HasSubstr("has 2 rows where the handlers make 1"));
  put_back({.discard_rows = true}).value();
  EXPECT_THAT(ran(), ElementsAre("a"));
}

TEST_F(Restore, CannotCarryEventsIntoAnotherStoresCopy) {
  send_one("a");
  Store::open(copy, rules, options).value().ingest({"n", "other"}).value();
  EXPECT_THAT(put_back({.rules = rules}).error().message, HasSubstr("another store"));
  put_back({.discard_newer = true}).value();
  EXPECT_THAT(ran(), ElementsAre("other"));
}

TEST_F(Restore, CannotCarryEventsThatWerePruned) {
  on("plain").apply();
  back_up();
  for (const char* id : {"1", "2"}) send("plain", "", id);
  clock.pass(std::chrono::hours(2));
  ASSERT_EQ(store().prune({.events = std::chrono::hours(1)}).value().events, 1);
  EXPECT_THAT(put_back({.rules = rules}).error().message, HasSubstr("pruned"));
}

TEST_F(Restore, TakesACopyWithOtherPages) {
  send_one("a");
  back_up();
  SQLite::Database(copy.string(), SQLite::OPEN_READWRITE).exec("PRAGMA page_size = 1024; VACUUM");
  put_back().value();
  EXPECT_THAT(ran(), ElementsAre("a"));
}

TEST_F(Restore, RefusesWhatIsNoSoundCopy) {
  send_one("a");
  EXPECT_EQ(code_of(put_back()), Code::not_found);
  EXPECT_EQ(code_of(restore(file, file)), Code::bad_call);
  back_up();
  std::filesystem::resize_file(copy, std::filesystem::file_size(copy) / 2);
  EXPECT_EQ(code_of(put_back({.discard_newer = true})), Code::corrupt);
  EXPECT_THAT(ran(), ElementsAre("a"));
}

TEST_F(Restore, ReplacesAStoreThatIsDamagedOrHasLeftOnlyItsWal) {
  send_one("a");
  back_up();
  send_one("b");
  const std::filesystem::path wal = file.string() + "-wal";
  const std::string frames = read_file(wal);
  restart();
  write_file(file, std::string(5000, 'x'));
  EXPECT_THAT(put_back().error().message, HasSubstr("--discard-newer"));
  const Restored restored = put_back({.discard_newer = true}).value();
  EXPECT_TRUE(restored.was_damaged);
  EXPECT_EQ(read_file(*restored.displaced), std::string(5000, 'x'));

  std::filesystem::remove(file);
  write_file(wal, frames);
  put_back().value();
  EXPECT_THAT(ran(), ElementsAre("a"));
}

#ifndef _WIN32  // It needs `fork`, and SQLite's system calls for Unix.
/// From one of SQLite's writes on, the disk is full or the process is killed.
struct FailingWrites {
  static inline std::size_t left = 0;
  static inline bool kills = false;

  static bool fails() {
    if (left > 0) --left;
    if (left > 0) return false;
    if (kills) (void)std::raise(SIGKILL);
    errno = ENOSPC;
    return true;
  }

  static void install() {
    const auto at = [](int file, const void* bytes, std::size_t size, std::int64_t offset) {
      return fails() ? -1 : pwrite(file, bytes, size, offset);
    };
    const auto here = [](int file, const void* bytes, std::size_t size) {
      return fails() ? -1 : ::write(file, bytes, size);
    };
    sqlite3_vfs* vfs = sqlite3_vfs_find("unix");
    for (const char* name : {"pwrite", "pwrite64"})
      vfs->xSetSystemCall(vfs, name, reinterpret_cast<sqlite3_syscall_ptr>(+at));
    vfs->xSetSystemCall(vfs, "write", reinterpret_cast<sqlite3_syscall_ptr>(+here));
  }
};

TEST_F(Restore, LeavesAllOfTheOldOrAllOfTheNewAfterAKillOrOnAFullDisk) {
  send_one("a");
  back_up();
  as_the_app("INSERT INTO notes VALUES ('only in the old')");
  send_one("b");
  restart();
  const std::string original = read_file(file);
  const std::size_t stride = 200 / trials(5, 200);
  for (const bool kills : {true, false}) {
    std::set<Lines> outcomes;
    bool finished = false;
    for (std::size_t nth = 1 + fault_seed() % stride; !finished; nth += stride) {
      const TempDir trial;
      const std::filesystem::path live = trial / "app.db";
      write_file(live, original);
      if (const pid_t child = fork(); child == 0) {
        FailingWrites::left = nth;
        FailingWrites::kills = kills;
        FailingWrites::install();
        const bool done = restore(live, copy, options, {.rules = rules}).has_value();
        _exit(FailingWrites::left > 0 ? 0 : done ? 1 : 2);
      }
      int status = 0;
      wait(&status);
      finished = status == 0;
      Store::open(live, rules, options).value().tick().value();
      ASSERT_THAT(faults_of(live), ElementsAre()) << nth;
      ASSERT_THAT(rows(live, "SELECT payload FROM ran"), ElementsAre("a", "b")) << nth;
      const Lines notes = rows(live, "SELECT * FROM notes");
      outcomes.insert(notes);
      if (WIFEXITED(status)) {
        EXPECT_EQ(notes.empty(), WEXITSTATUS(status) != 2) << nth;
      }
      if (notes.empty()) {
        EXPECT_EQ(rows(trial / "app.db.displaced-1.bak", "SELECT * FROM notes").size(), 1) << nth;
      }
    }
    EXPECT_EQ(outcomes.size(), 2);
  }
}
#endif

}  // namespace
}  // namespace inorder::test
