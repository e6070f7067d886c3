// Rebuilding a store from its log, and copying one that is in memory.

#include "repair/rebuild.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Rebuild, EndsNoWaitSoonerThatBeganWhileTheClockWasBehind) {
  on("ship").after(under("k")).timeout(1h).apply(note_run);
  send("n", "first");
  clock.pass(-24h);
  send("ship", "a");
  tick_after(24h);
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh})
    EXPECT_EQ(Store::open(each, rules, options).value().next_deadline().value(), start_time + 1h);
}

TEST_F(Rebuild, KnowsWhatCouldNotBeReadWhenItComesAgain) {
  options.limits.payload_bytes = 2000;
  const auto send_bad_input = [](Batch& batch) {
    batch.reject("broken", "not JSON");
    for (const std::uint64_t digest : {1, 2}) batch.reject("the start", "too long", digest);
    batch.ingest({"n", std::string(3000, 'x'), "1"});
  };
  write(send_bad_input);
  rebuild().value();
  Store::open(fresh, rules, options).value().write(send_bad_input).value();
  const char* query =
      "SELECT type, id, payload, verdict, detail FROM inorder_log JOIN inorder_verdicts"
      " USING (ordinal)";
  EXPECT_EQ(rows(fresh, query), sql(query));
  EXPECT_EQ(sql(query).size(), 4);
}

TEST_F(Rebuild, LetsEraseFindAConflictThatWasGivenUp) {
  send("n", "a", "1");
  send("n", "b 0 secret", "1");
  write([](Batch& batch) { batch.discard({.ordinal = 2}); });
  rebuild().value();
  Store rebuilt = Store::open(fresh, rules, options).value();
  rebuilt.write([](Batch& batch) { batch.erase("k:b"); }).value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM inorder_log"), ElementsAre("a", ""));
}

TEST_F(Rebuild, GivesAnOrdinalToWhatTheNewRulesTakeForARedelivery) {
  send("n", "a", "1");
  send("n", "b", "1");
  send("n", "c");
  send("n", "c");
  send("n", "d");
  rules.on_conflict(OnConflict::duplicate);
  rules.identify_by_content();
  EXPECT_EQ(rebuild().value().left_out, 2);
  EXPECT_THAT(rows(fresh, "SELECT ordinal FROM inorder_applied"), ElementsAre("1", "3", "5"));
}

TEST_F(Rebuild, RunsWhatAMendedHandlerCanUnlessAPersonGaveItUp) {
  bool is_mended = false;
  on("m").retry({}).apply([&](Transaction& tx, const Note& note) {
    if (!is_mended) throw std::runtime_error("wrong");
    note_run(tx, note);
  });
  for (const char* thing : {"parked", "discarded"}) send("m", thing);
  write([](Batch& batch) { batch.discard({.ordinal = 2}); });
  is_mended = true;
  EXPECT_EQ(rebuild().value().verdicts[Verdict::discarded], 1);
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("parked"));
}

TEST_F(Rebuild, RunsWhatFailedForAWhileWhereItsRetryRanIt) {
  bool is_down = true;
  const auto flaky = [&](Transaction& tx, const Note& note) {
    if (is_down && note.text == "flaky") throw std::runtime_error("down");
    note_run(tx, note);
  };
  on("m").key(under("m")).highest(&Note::number).retry({1s}).apply(flaky);
  for (const char* payload : {"parked 1 flaky", "beaten 1 flaky"}) send("m", payload);
  tick_after(1s);
  for (const char* payload : {"delayed 1 flaky", "beaten 2"}) send("m", payload);
  is_down = false;
  tick_after(1s);
  write([](Batch& batch) { batch.retry({}); });
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"),
              ElementsAre("beaten 2", "delayed 1 flaky", "parked 1 flaky"));
  const char* query = "SELECT * FROM inorder_verdicts";
  EXPECT_EQ(rows(fresh, query), sql(query));
}

TEST_F(Rebuild, LetsWhatWasDiscardedWaitAsItDid) {
  const auto waits = [](Transaction& tx, const Note& note) {
    if (note.text == "waits") return tx.wait_for("k:never");
    note_run(tx, note);
  };
  on("m").key(under("m")).highest(&Note::number).window(1s).apply(waits);
  for (const char* payload : {"a 1 waits", "a 2"}) send("m", payload);
  tick_after(2s);
  send("n", "b");
  write([](Batch& batch) { batch.discard({.ordinal = 1}); });
  rebuild().value();
  EXPECT_THAT(ran(), ElementsAre("a 2", "b"));
  EXPECT_EQ(rows(fresh, "SELECT payload FROM ran"), ran());
}

TEST_F(Rebuild, ExpiresKeysWhereTheyExpiredUnlessTheRuleNowKeepsThemLonger) {
  options.keep.events = 1000h;
  const Rules others = rules;
  const auto declare = [&](Duration age) {
    rules = others;
    on("once").key(under("once")).expire(age).apply(note_run);
    on("state").key(under("state")).latest(seconds_in).expire(age).apply(note_run);
  };
  declare(1h);
  send("once", "a");
  send("state", "a 5");
  tick_after(2h);
  send("once", "a");
  send("state", "b 4");
  rebuild().value();
  EXPECT_THAT(ran(), ElementsAre("a", "a 5", "a"));
  for (const char* query :
       {"SELECT * FROM ran", "SELECT * FROM inorder_verdicts", "SELECT * FROM inorder_watermarks"})
    EXPECT_EQ(rows(fresh, query), sql(query));

  declare(3h);
  fresh = folder / "longer.db";
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("a", "a 5", "b 4"));
}

TEST_F(Rebuild, LeavesOutAResetThatTheMendedRuleDoesNotNeed) {
  const Rules others = rules;
  on("m").key(under("m")).highest(&Note::number).apply(note_run);
  for (const char* payload : {"a 1005", "a 6"}) send("m", payload);
  write([](Batch& batch) { batch.reset("m:a"); });
  rules = others;
  on("m").key(under("m")).highest([](const Note& n) { return n.number % 1000; }).apply(note_run);
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT key, version FROM inorder_watermarks"), ElementsAre("m:a|6"));
}

TEST_F(Rebuild, EndsTheWaitsOfAChangedRuleByTheClock) {
  const Rules others = rules;
  on("ship").after(under("k")).timeout(1s, OnTimeout::discard).apply(note_run);
  send("ship", "a 1");
  send("ship", "b 1");
  tick_after(10s);
  send("n", "a");
  tick_after(2min);
  send("n", "c");
  clock.pass(1s);
  send("n", "b");
  rules = others;
  on("ship").after(under("k")).timeout(1min, OnTimeout::discard).apply(note_run);
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("a", "a 1", "c", "b"));
}

TEST_F(Rebuild, CopiesTheTablesThatNoHandlerWritesAndCountsTheRest) {
  on("priced").apply([](Transaction& tx, const Note& note) {
    tx.exec("INSERT INTO sold SELECT price FROM prices WHERE thing = ?", note.thing);
  });
  store().connect().value()->exec(
      "CREATE TABLE prices (thing, price); INSERT INTO prices (rowid, thing, price)"
      " VALUES (7, 'a', 1.5); CREATE TABLE sold (price); INSERT INTO sold VALUES ('by hand');"
      "CREATE INDEX by_thing ON prices (thing); PRAGMA user_version = 4;"
      "CREATE VIRTUAL TABLE words USING fts5(text); INSERT INTO words VALUES ('hello there')");
  // The handler that writes `sold` runs only after the first of the rebuild's writes.
  write([](Batch& batch) {
    for (int thing = 0; thing < 2001; ++thing) batch.ingest({"stray"});
  });
  send("priced", "a");
  send("n", "a");
  Lines tables;
  for (const RebuiltTable& table : rebuild().value().tables) {
    tables.push_back(table.name + (table.copied ? " copied " : " ") +
                     std::to_string(table.rows_before) + " " + std::to_string(table.rows_after));
  }
  EXPECT_THAT(tables, ElementsAre("prices copied 1 1", "ran 1 1", "sold 2 1"));
  EXPECT_THAT(rows(fresh, "SELECT * FROM sold"), ElementsAre("1.5"));
  for (const char* query : {"SELECT rowid, * FROM prices", "SELECT * FROM words('hello')",
                            "PRAGMA user_version", "SELECT name FROM sqlite_master ORDER BY 1"})
    EXPECT_EQ(rows(fresh, query), sql(query));
}

TEST_F(Rebuild, GivesOutNoNumberAgainInACopiedTable) {
  options.migrations.emplace_back("CREATE TABLE bills (number INTEGER PRIMARY KEY AUTOINCREMENT)");
  write([](Batch& batch) {
    batch.exec("INSERT INTO bills VALUES (1), (7)");
    batch.exec("DELETE FROM bills WHERE number = 7");
  });
  rebuild().value();
  Store::open(fresh, rules, options)
      .value()
      .connect()
      .value()
      ->exec("INSERT INTO bills VALUES (NULL)");
  EXPECT_THAT(rows(fresh, "SELECT * FROM bills"), ElementsAre("1", "8"));
}

TEST_F(Rebuild, TakesTheSchemaOfAnAppWhoseMigrationsNeedItsOlderTables) {
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("CREATE TABLE ran (turn INTEGER PRIMARY KEY)");
  options.migrations = {"ALTER TABLE ran ADD payload"};
  send("n", "a");
  rebuild().value();
  Store::open(fresh, rules, options).value().ingest({"n", "b"}).value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("a", "b"));
}

TEST_F(Rebuild, PassesOverWhatWasForgottenButRefusesAPrunedLog) {
  for (const char* thing : {"a", "b", "c", "c"}) send("n", thing);
  send("n", "b");
  write([](Batch& batch) { batch.forget("k:b"); });
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT ordinal FROM inorder_log"), ElementsAre("1", "3", "4"));
  EXPECT_EQ(Store::open(fresh, rules, options).value().ingest({"n", "d"}).value().events[0].ordinal,
            6);

  fresh = folder / "second.db";
  clock.pass(2h);
  send("n", "e");
  ASSERT_EQ(store().prune({.events = 1h}).value().events, 1);
  EXPECT_THAT(rebuild().error().message, HasSubstr("pruned"));
}

TEST_F(Rebuild, LeavesAConflictParkedThoughItsRivalWasForgotten) {
  send("n", "a", "1");
  send("n", "b", "1");
  write([](Batch& batch) { batch.forget("k:a"); });
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT ordinal, reason FROM inorder_verdicts"),
              ElementsAre("2|conflict"));
}

TEST_F(Rebuild, PlacesWhatFormatOneRecordedByItsTime) {
  on("part").key(under("s")).sequence(&Note::number, 1).apply(note_run);
  on("ship").after(under("k")).timeout(10s).apply(note_run);
  SQLite::Database old(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  old.exec(read_file(FORMATS "/1.sql"));
  for (const std::string& table :
       rows(old, "SELECT name FROM sqlite_master WHERE type = 'table'")) {
    if (!table.ends_with("_words") && table != "inorder_migrations")
      old.exec("DELETE FROM " + table);
  }
  // Times are in seconds here. Only the steps that a rebuild reads are given.
  old.exec(R"(
      INSERT INTO inorder_state (seed) VALUES (1);
      INSERT INTO inorder_rules VALUES (1, 'ship', '', '', 1);
      INSERT INTO inorder_log (type, payload, received_at, erased) VALUES
        ('part', 'a 1', 0, 0), ('part', 'a 3', 0, 0), ('ship', 'x', 0, 0), ('ship', 'y', 0, 0),
        ('ship', 'z', 0, 0), ('n', 'x', 0, 0), ('part', 'a 2', 1, 0), ('n', 'y', 30, 0);
      INSERT INTO inorder_steps (ordinal, rule, verdict, reason, effect, key, settled_at, attempts)
        VALUES (3, 1, 5, 0, NULL, NULL, 0, 0), (0, 0, NULL, 0, 5, 'k:z', 2, 0);
      INSERT INTO inorder_actions (at, action, key, detail) VALUES
        (0, 'skip', 's:a', '2 to 2'), (5, 'retry', NULL, '1 selected, with reason late');
      UPDATE inorder_log SET received_at = (1767225600 + received_at) * 1000000000;
      UPDATE inorder_steps SET settled_at = (1767225600 + settled_at) * 1000000000;
      UPDATE inorder_actions SET at = (1767225600 + at) * 1000000000)");
  store();
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"),
              ElementsAre("a 1", "a 3", "x", "z", "a 2", "y"));
  EXPECT_THAT(rows(fresh, "SELECT ordinal, reason FROM inorder_pending"), ElementsAre("4|timeout"));
}

TEST_F(Rebuild, LeavesTheWorkOfAnotherAlone) {
  send("n", "a");
  std::filesystem::create_directory(folder / "new.db.partial");
  EXPECT_THAT(rebuild().error().message, HasSubstr("another replay is running"));
  EXPECT_TRUE(std::filesystem::exists(folder / "new.db.partial"));
  EXPECT_FALSE(std::filesystem::exists(fresh));
}

TEST_F(Rebuild, ABackupOfAStoreInMemoryIsARealFile) {
  options.vfs = "memdb";
  file = "/in-memory";
  send("n", "a");
  store().backup(fresh).value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("a"));
}

}  // namespace
}  // namespace inorder::test
