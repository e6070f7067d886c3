// The layer that gathers a commit's writes to the WAL. The sweeps run through it too.

#include <sqlite3.h>

#include "faults/on_disk.hpp"

namespace inorder::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

using Gathering = OnDisk;

TEST_F(Gathering, WritesAHundredPagesInAFewCalls) {
  send("any", "first");
  int calls = 0;
  disk.before_write = [&](std::string_view name) { calls += name == "app.db-wal" ? 1 : 0; };
  send("any", std::string(400'000, 'x'));
  disk.before_write = {};
  EXPECT_EQ(calls, 4);
}

TEST_F(Gathering, FailsTheCommitIfAnyPartFindsTheDiskFullThoughNothingIsSynced) {
  options.durability = Durability::normal;
  send("any", "first");
  for (int part = 1; part <= 4; ++part) {
    int calls = 0;
    disk.before_write = [&](std::string_view name) {
      disk.capacity = name == "app.db-wal" && ++calls == part ? 0 : INT64_MAX;
    };
    EXPECT_EQ(code_of(store().ingest({"any", std::string(400'000, 'x')})), Code::full) << part;
    disk.before_write = {};
    disk.capacity = INT64_MAX;
    EXPECT_THAT(sql("SELECT count(*) FROM inorder_log"), ElementsAre("1"));
  }
  send("any", std::string(400'000, 'x'));
  EXPECT_THAT(sql("PRAGMA integrity_check"), ElementsAre("ok"));
}

TEST_F(Gathering, LiesOnlyOverTheVfsThatIsSqlitesOwnAndTheDefault) {
  const auto vfs_of_writer = [&](const char* named) {
    std::string name;
    const auto note = [&](SQLite::Database& db) {
      sqlite3_vfs* vfs = nullptr;
      sqlite3_file_control(db.getHandle(), "main", SQLITE_FCNTL_VFS_POINTER,
                           static_cast<void*>(&vfs));
      name = vfs->zName;
    };
    Store::open(folder / "other.db", {}, {.on_open = note, .vfs = named}).value();
    return name;
  };
  EXPECT_THAT(vfs_of_writer(""), StartsWith("inorder-gathering"));
  EXPECT_EQ(vfs_of_writer("unix"), "unix");

  sqlite3_vfs* usual = sqlite3_vfs_find(nullptr);
  sqlite3_vfs cipher = *usual;
  cipher.zName = "cipher";
  sqlite3_vfs_register(&cipher, 1);
  EXPECT_EQ(vfs_of_writer(""), "cipher");
  sqlite3_vfs_unregister(&cipher);
  sqlite3_vfs_register(usual, 1);
}

}  // namespace
}  // namespace inorder::test
