#include <SQLiteCpp/Database.h>
#include <sqlite3.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <csignal>

#include "inorder/migrate.hpp"
#include "store/upgrade.hpp"
#include "support/app.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Migrating : public App {
 protected:
  [[nodiscard]] Lines applied() const {
    return sql("SELECT owner || number FROM inorder_migrations ORDER BY owner DESC, number");
  }

  /// As a later version of the library would, with these steps after today's.
  Result<Migrated> upgrade_library(std::initializer_list<std::string_view> more) {
    std::vector steps(storage::library_migrations().begin(), storage::library_migrations().end());
    steps.insert(steps.end(), more);
    return attempt(
        [&] { return store::upgrade(*store::open_for_writing(file, options), options, steps); });
  }
};

TEST_F(Migrating, ANewStepRunsOnceAfterABackup) {
  send("note", "a");
  restart();
  options.migrations.emplace_back("BEGIN; ALTER TABLE ran ADD COLUMN more; COMMIT;");
  options.backup_before_migrating = true;
  const Migrated result = migrate(file, options).value();
  EXPECT_THAT(applied(), ElementsAre("inorder1", "inorder2", "app1", "app2"));
  EXPECT_THAT(rows(result.backup.value(), "SELECT count(*) FROM inorder_migrations"),
              ElementsAre("3"));
  EXPECT_FALSE(migrate(file, options).value().backup);
}

TEST_F(Migrating, ADryRunFindsAFailingStepAndChangesNothing) {
  ASSERT_TRUE(migrate(file, options));
  options.migrations.emplace_back("CREATE TABLE fine (x)");
  EXPECT_TRUE(migrate(file, options, MigrateMode::dry_run).value().steps.back().ran);
  EXPECT_FALSE(migrate(file, options, MigrateMode::status).value().steps.back().applied_at);
  options.migrations.emplace_back("CREATE TABLE half (x); SELECT nonsense");
  EXPECT_THAT(migrate(file, options, MigrateMode::dry_run).error().message,
              HasSubstr("app migration 3 failed"));
  EXPECT_THAT(applied(), ElementsAre("inorder1", "inorder2", "app1"));

  EXPECT_EQ(code_of(migrate(file, options)), Code::migration);
  EXPECT_THAT(sql("SELECT name FROM sqlite_master WHERE name IN ('fine', 'half')"),
              ElementsAre("fine"));
}

TEST_F(Migrating, AChangedStepIsRefusedUnlessOnlyAnEditorChangedIt) {
  options.migrations = {"CREATE TABLE t (\n  x\n)"};
  ASSERT_TRUE(migrate(file, options));
  options.migrations = {
      "\xef\xbb\xbf"
      "CREATE TABLE t (\r\n\tx\r\n)\r\n"};
  EXPECT_TRUE(migrate(file, options));
  options.migrations = {"CREATE TABLE t (y)"};
  EXPECT_THAT(migrate(file, options).error().message, HasSubstr("app migration 1 has changed"));
}

TEST_F(Migrating, AStepMayRebuildAParentTableButNotOrphanItsChildren) {
  options.migrations = {
      "CREATE TABLE parent (id PRIMARY KEY); INSERT INTO parent VALUES (1);"
      "CREATE TABLE child (id REFERENCES parent ON DELETE CASCADE); INSERT INTO child VALUES (1)",
      "CREATE TABLE next (id PRIMARY KEY, more); INSERT INTO next SELECT id, 0 FROM parent;"
      "DROP TABLE parent; ALTER TABLE next RENAME TO parent"};
  ASSERT_TRUE(migrate(file, options));
  EXPECT_THAT(sql("SELECT id FROM child"), ElementsAre("1"));
  options.migrations.emplace_back("DELETE FROM parent");
  EXPECT_THAT(migrate(file, options).error().message, HasSubstr("broken foreign key"));
}

TEST_F(Migrating, ANewerFileIsRefusedUntouchedEvenByAStoreThatIsOpen) {
  send("note", "a");
  ASSERT_TRUE(upgrade_library({"CREATE TABLE inorder_later (x)"}));
  EXPECT_EQ(code_of(store().tick()), Code::newer_format);
  restart();
  const std::string before = read_file(file);
  EXPECT_EQ(code_of(Store::open(file, rules, options)), Code::newer_format);
  EXPECT_EQ(code_of(View::open(file)), Code::newer_format);
  EXPECT_EQ(read_file(file), before);
}

TEST_F(Migrating, AnOlderAppIsRefused) {
  options.migrations.emplace_back("CREATE TABLE later (x)");
  ASSERT_TRUE(migrate(file, options));
  options.migrations.pop_back();
  EXPECT_EQ(code_of(Store::open(file, rules, options)), Code::newer_format);
}

#ifndef _WIN32  // These need `fork`.
template <class Work>
pid_t in_a_process(const Work& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  return child;
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_F(Migrating, AnUpgradeKilledHalfwayIsFinishedByTheNext) {
  send("note", "a");
  restart();
  bool dies = true;
  options.on_open = [&](SQLite::Database& db) {
    db.createFunction("perhaps_die", 0, false, &dies,
                      [](sqlite3_context* context, int, sqlite3_value**) {
                        if (*static_cast<bool*>(sqlite3_user_data(context))) raise(SIGKILL);
                      });
  };
  const auto upgrade = [&] {
    return upgrade_library({"CREATE TABLE inorder_two (x)",
                            "UPDATE inorder_log SET type = 'old ' || type; SELECT perhaps_die()"});
  };
  EXPECT_TRUE(WIFSIGNALED(status_of(in_a_process(upgrade))));
  dies = false;
  ASSERT_TRUE(upgrade());
  EXPECT_THAT(applied(), ElementsAre("inorder1", "inorder2", "inorder3", "inorder4", "app1"));
  EXPECT_THAT(sql("SELECT type FROM inorder_log"), ElementsAre("old note"));
}

TEST_F(Migrating, ProcessesThatCreateAndMigrateAtOnceRunEachStepOnce) {
  for (int step = 0; step < 20; ++step)
    options.migrations.emplace_back("INSERT INTO ran DEFAULT VALUES");
  std::array<pid_t, 4> children{};
  for (pid_t& child : children) child = in_a_process([&] { return migrate(file, options); });
  for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
  EXPECT_EQ(ran().size(), 20U);
}
#endif

TEST_F(Migrating, AnAppsOwnDatabaseKeepsItsDataAndSettings) {
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("CREATE TABLE own (x); INSERT INTO own VALUES (1); PRAGMA user_version = 7");
  send("note", "a");
  EXPECT_THAT(sql("SELECT x, user_version FROM own, pragma_user_version"), ElementsAre("1|7"));
}

TEST_F(Migrating, ABackupReplacesOnlyAnEarlierBackup) {
  send("note", "a");
  ASSERT_TRUE(store().backup(folder / "copy.db"));
  send("note", "b");
  ASSERT_TRUE(store().backup(folder / "copy.db"));
  EXPECT_THAT(rows(folder / "copy.db", "SELECT payload FROM inorder_log"), ElementsAre("a", "b"));
  write_file(folder / "events.jsonl", "{\"precious\": true}\n");
  EXPECT_EQ(code_of(store().backup(folder / "events.jsonl")), Code::bad_call);
  EXPECT_EQ(code_of(store().backup(file)), Code::bad_call);
}

}  // namespace
}  // namespace inorder::test
