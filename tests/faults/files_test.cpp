// What is in the files, who may read them, and files that are not what they should be.

#include <grp.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <set>

#include "faults/disk.hpp"
#include "inorder/migrate.hpp"
#include "support/app.hpp"
#include "support/trials.hpp"

namespace inorder::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::ExitedWithCode;
using testing::HasSubstr;
using testing::IsEmpty;

class Files : public App {
 protected:
  Files() { on("note").key(under("note")).highest(&Note::number).apply(note_run); }

  void fill(int count) {
    write([&](Batch& batch) {
      for (int i = 0; i < count; ++i) batch.ingest({"note", std::to_string(i), std::to_string(i)});
    });
  }

  [[nodiscard]] Error refusal() const {
    const Result<Store> opened = Store::open(file, rules, options);
    return opened ? Error{Code::failed, "it opened"} : opened.error();
  }

  [[nodiscard]] std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : fs::directory_iterator(folder.path())) {
      found.insert(entry.path().filename());
    }
    return found;
  }

  /// For a child process: ends it with the reason why a user other than root cannot open the file.
  [[noreturn]] void open_without_privileges(Code expected) const {
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && (setgroups(0, nullptr) | setgid(nobody) | setuid(nobody)) != 0) _exit(2);
    const Error error = refusal();
    std::cerr << error.message << "\n";
    _exit(error.code == expected ? 0 : 1);
  }
};

TEST_F(Files, ThatAreNotDatabasesAreRefusedUntouched) {
  for (const std::string& bytes : {std::string(R"({"type": "note"})"), std::string(9000, 'x'),
                                   std::string(4096, '\0'), std::string("xy")}) {
    write_file(file, bytes);
    const Error error = refusal();
    EXPECT_EQ(error.code, Code::corrupt) << bytes.size();
    EXPECT_THAT(error.message, HasSubstr(file.string() + ": file is not a database"));
    EXPECT_EQ(code_of(View::open(file)), Code::corrupt);
    EXPECT_TRUE(read_file(file) == bytes);
    EXPECT_THAT(names(), ElementsAre("app.db"));
  }
}

TEST_F(Files, ThatAreFoldersPipesOrInNoFolderAreNamedAsSuch) {
  fs::create_directory(file);
  EXPECT_THAT(refusal().message, HasSubstr("Is a directory"));
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), S_IRUSR | S_IWUSR), 0);
  EXPECT_THAT(refusal().message, HasSubstr("not a regular file"));
  file = folder / "missing/app.db";
  EXPECT_EQ(refusal().code, Code::not_found);
}

TEST_F(Files, ThatAreCutShortAreRefusedUntouched) {
  fill(500);
  restart();
  const std::string whole = read_file(file);
  for (const std::size_t size : {std::size_t{16}, std::size_t{100}, std::size_t{4096},
                                 whole.size() / 2, whole.size() - 4096, whole.size() - 1}) {
    write_file(file, whole.substr(0, size));
    const Error error = refusal();
    EXPECT_EQ(error.code, Code::corrupt) << size << ": " << error.message;
    EXPECT_THAT(error.message, testing::ContainsRegex("cut short|not a database"));
    EXPECT_EQ(code_of(View::open(file)), Code::corrupt) << size;
    EXPECT_TRUE(read_file(file) == whole.substr(0, size));
  }
}

TEST_F(Files, ThatMayNotBeWrittenOrReadAreRefusedWithTheCause) {
  fill(1);
  restart();
  const std::string before = read_file(file);
  const auto allow = [&](mode_t for_folder, mode_t for_file) {
    fs::permissions(folder.path(), static_cast<fs::perms>(for_folder));
    fs::permissions(file, static_cast<fs::perms>(for_file));
  };
  allow(0555, 0666);
  EXPECT_EXIT(open_without_privileges(Code::read_only), ExitedWithCode(0), "folder is read-only");
  allow(0777, 0);
  EXPECT_EXIT(open_without_privileges(Code::io), ExitedWithCode(0), "Permission denied");
  allow(0777, 0444);
  EXPECT_EXIT(open_without_privileges(Code::read_only), ExitedWithCode(0), "app.db is read-only");
  EXPECT_TRUE(read_file(file) == before);
  // A WAL that was left with the file's permissions would keep it read-only after a chmod.
  EXPECT_THAT(names(), ElementsAre("app.db"));
}

TEST_F(Files, AreReadableByTheirOwnerAloneWhateverTheUmask) {
  const mode_t usual = umask(0);
  fill(1);
  restart();
  options.migrations.emplace_back("CREATE TABLE more (x)");
  const auto expect_private = [&](std::int64_t = 0, std::int64_t = 0) {
    for (const std::string& name : names()) {
      EXPECT_EQ(fs::status(folder / name).permissions(), static_cast<fs::perms>(0600)) << name;
    }
  };
  store().backup(folder / "copy.db", expect_private).value();
  umask(usual);
  expect_private();
  EXPECT_THAT(names(), ElementsAre("app.db", "app.db-shm", "app.db-wal", "app.db.before-1-1.bak",
                                   "copy.db"));
}

TEST_F(Files, ThatAKilledBackupLeftAreRemovedByALaterOne) {
  for (const char* name : {"copy.db.part-1", "copy.db.part-1-journal", "copy.db.part-2",
                           "copy.db.part-of-mine", "other.db.part-1"}) {
    write_file(folder / name, "half");
    fs::last_write_time(folder / name, fs::file_time_type::clock::now() - 2h);
  }
  write_file(folder / "copy.db.part-2", "still being written");
  store().backup(folder / "copy.db").value();
  restart();
  EXPECT_THAT(names(), ElementsAre("app.db", "copy.db", "copy.db.part-2", "copy.db.part-of-mine",
                                   "other.db.part-1"));
}

TEST_F(Files, ThatReachTheSystemsSizeLimitFailAsFullAndThenWorkAgain) {
  fill(1);
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1 << 20, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const Event big{"note", "big 1 " + std::string(2 << 20, 'x'), "big"};
  const Result<Receipt> receipt = store().ingest(big);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  ASSERT_EQ(code_of(receipt), Code::full) << receipt.error().message;
  EXPECT_EQ(store().ingest(big).value().events.at(0).ordinal, 2);
}

class Erased : public App {
 protected:
  Erased() {
    file = disk / "app.db";
    options.vfs = Disk::vfs;
  }
  void TearDown() override { restart(); }

  static std::string secret(std::uint64_t thing) {
    return "<" + std::to_string(thing) + "-SECRET>";
  }

  Disk disk;
};

// SQLite moves rows between pages as others come and go, and may leave copies behind.
TEST_F(Erased, TextIsGoneWhereverItsRowHasBeenMoved) {
  const auto quote = [](Transaction& tx, const Note& note) {
    if (note.number % 3 == 0) throw std::runtime_error("cannot take " + tx.event().payload);
  };
  on("level").key(under("level")).highest(&Note::number).retry({5s}).apply(quote);
  on("sorted").key(under("sorted")).highest(&Note::number).window(8s).apply();
  constexpr std::uint64_t things = 120;

  const std::uint64_t rounds = trials(5, 40);
  for (std::uint64_t round = 0; round < rounds; ++round) {
    std::mt19937_64 random(fault_seed() + round);
    for (int second = 0; second < 20; ++second, clock.pass(1s)) {
      write([&](Batch& batch) {
        for (int i = 0; i < 50; ++i) {
          const std::uint64_t thing = round * things + random() % things;
          batch.ingest({random() % 2 == 0 ? "level" : "sorted",
                        std::to_string(thing) + " " + std::to_string(random() % 50) + " " +
                            secret(thing) + std::string(random() % 300, '.')});
        }
      });
      if (random() % 5 == 0) store().prune({.events = (random() % 6) * 1s}).value();
      if (random() % 20 == 0) restart();
    }
    // Every other one, so that the pages stay in use.
    const Receipt receipt = write([&](Batch& batch) {
      for (std::uint64_t thing = round * things; thing < (round + 1) * things; thing += 2) {
        for (const char* rule : {"level", "sorted"}) batch.erase(key(rule, thing));
      }
    });
    ASSERT_FALSE(receipt.erasure_pending);
    tick_after(10s);  // Whatever the cache still holds would now be written.
    const Image files = disk.image();
    for (std::uint64_t thing = round * things; thing < (round + 1) * things; thing += 2) {
      EXPECT_THAT(files_with(files, secret(thing)), IsEmpty()) << secret(thing);
    }
  }
  EXPECT_THAT(store().read([](Reader& reader) { return reader.verify(); }).value(), IsEmpty());
}

TEST_F(Erased, TextIsGoneFromTheCopiesThatMigrationsMadeButOthersAreKept) {
  on("level").key(under("level")).apply();
  send("level", "a 1 " + secret(1));
  store().backup(disk / "app.db.before-lunch.bak").value();
  restart();
  options.migrations.emplace_back("CREATE TABLE more (x)");
  write([](Batch& batch) { batch.erase("level:nobody"); });
  ASSERT_TRUE(fs::exists(disk / "app.db.before-1-1.bak"));

  write([](Batch& batch) { batch.erase("level:a"); });
  for (const Loss loss : {Loss::nothing, Loss::everything}) {
    EXPECT_THAT(files_with(disk.image(loss), secret(1)), ElementsAre("app.db.before-lunch.bak"));
  }
}

// Only a page of a tree has unused space. These bytes would pass for one, wherever they start.
TEST_F(Erased, PayloadsThatLookLikePagesAreKeptAsTheyAre) {
  options.upkeep.checkpoint_pages = 10;
  options.on_open = [](SQLite::Database& db) { db.tryExec("PRAGMA auto_vacuum = FULL"); };
  std::vector<std::string> payloads;
  for (const char kind : {'\x02', '\x05', '\x0a', '\x0d'}) {
    for (std::size_t shift = 0; shift < 8; ++shift) {
      std::string payload(shift, '.');
      while (payload.size() < 20'000) payload += std::string{kind, 0, 0, 0, 1, '\x0f', 0, 0};
      send("other", payloads.emplace_back(payload));
    }
  }
  restart();
  EXPECT_EQ(sql("SELECT payload FROM inorder_log"), payloads);
  EXPECT_THAT(sql("PRAGMA integrity_check"), ElementsAre("ok"));
}

// The WAL.

using Wal = Erased;

// SQLite before 3.51.3 can lose a commit if a checkpoint runs while another connection starts the
// WAL again. Starting it again takes the write lock.
TEST_F(Wal, IsCopiedIntoTheFileOnlyWhileNoOtherConnectionCanWrite) {
  options.upkeep.checkpoint_pages = 10;
  on("level").key(under("level")).apply();
  const std::shared_ptr<SQLite::Database> apps = store().connect().value();
  SQLite::Database rival(file.string(), SQLite::OPEN_READWRITE);
  int pages = 0;
  disk.before_write = [&](std::string_view name) {
    if (name != "app.db") return;
    ++pages;
    EXPECT_EQ(rival.tryExec("BEGIN IMMEDIATE; ROLLBACK"), SQLITE_BUSY);
  };
  for (int i = 0; i < 10; ++i) send("level", std::to_string(i));
  write([](Batch& batch) { batch.erase("level:1"); });
  store().backup(disk / "copy.db").value();
  EXPECT_GT(std::exchange(pages, 0), 10);

  // Far past the size at which SQLite would checkpoint by itself.
  apps->exec("INSERT INTO ran (payload) VALUES (zeroblob(5000000))");
  EXPECT_NE(apps->tryExec("PRAGMA wal_checkpoint"), SQLITE_OK);
  EXPECT_NE(apps->tryExec("PRAGMA wal_autocheckpoint = 1"), SQLITE_OK);
  EXPECT_EQ(pages, 0);
  disk.before_write = {};
}

TEST_F(Wal, IsCopiedLongBeforeItsLimitIfMostOfItIsNew) {
  const std::string payload(100'000, 'x');
  for (int count = 0; count < 200; ++count) send("any", payload);
  EXPECT_GT(std::filesystem::file_size(file), 14'000'000);
  EXPECT_LT(std::filesystem::file_size(file.string() + "-wal"), 8'000'000);
}

TEST_F(Wal, GrowsBesideALongReaderThatStopsNoWriterAndShrinksAfterIt) {
  file = folder / "app.db";
  options.vfs.clear();
  options.busy_timeout = Duration::zero();
  options.durability = Durability::normal;
  const auto size = [&] { return fs::file_size(folder / "app.db-wal"); };
  const std::string megabyte(1 << 20, '.');
  send("other", "first");
  {
    SQLite::Database reader(file.string(), SQLite::OPEN_READONLY);
    reader.exec("BEGIN; SELECT * FROM inorder_log");
    for (int i = 0; i < 80; ++i) send("other", megabyte);
    EXPECT_THAT(rows(reader, "SELECT count(*) FROM inorder_log"), ElementsAre("1"));
    EXPECT_GT(size(), 80 << 20);
  }
  for (int i = 0; i < 5; ++i) send("other", megabyte);
  EXPECT_LE(size(), 64 << 20);
}

}  // namespace
}  // namespace inorder::test
