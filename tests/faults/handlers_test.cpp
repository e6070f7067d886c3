// Handlers and batches that misbehave. None may harm another event.

#include <SQLiteCpp/Transaction.h>
#include <sqlite3.h>

#include "faults/disk.hpp"
#include "faults/fault.hpp"
#include "support/app.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Deed = std::function<void(Transaction&)>;

/// What a careless handler does with an error.
void swallow(Reader& tx, const char* sql) {
  (void)attempt([&] { tx.db().exec(sql); });
}

class Misbehaving : public App {
 protected:
  Misbehaving() {
    options.migrations.emplace_back(
        "CREATE TABLE parent (id INTEGER PRIMARY KEY); INSERT INTO parent VALUES (1), (2);"
        "CREATE TABLE child (parent REFERENCES parent DEFERRABLE INITIALLY DEFERRED);"
        "CREATE TABLE strict_child (parent REFERENCES parent);"
        "CREATE TABLE trap (x); CREATE TRIGGER springs BEFORE INSERT ON trap"
        " BEGIN SELECT RAISE(ROLLBACK, 'trapped'); END;"
        "CREATE TABLE relay (x); CREATE TRIGGER relays AFTER INSERT ON relay"
        " BEGIN DELETE FROM inorder_log; END");
    on("good").key(under("good")).apply(note_run);
    on("bad").key(under("bad")).retry({1h}).apply([this](Transaction& tx, const Note& note) {
      note_run(tx, note);
      deed(tx);
    });
  }

  /// Sends a bad event between two good ones, in one write.
  Result<Receipt> surround(Deed what) {
    deed = std::move(what);
    const std::string n = std::to_string(++round);
    return store().ingest(
        std::vector<Event>{{"good", "a" + n, "a" + n}, {"bad", n, n}, {"good", "z" + n, "z" + n}});
  }

  void expect_to_fail_alone(Deed what, const char* detail) {
    SCOPED_TRACE(detail);
    Lines expected = store().read([](Reader& r) { return rows(r.db(), ran_sql); }).value();
    const Result<Receipt> receipt = surround(std::move(what));
    ASSERT_TRUE(receipt) << receipt.error().message;
    const Decision& bad = receipt.value().events.at(1).decisions.at(0);
    EXPECT_EQ(bad.reason, Reason::retry);
    EXPECT_THAT(bad.detail, HasSubstr(detail));
    for (const char* good : {"a", "z"}) expected.push_back(good + std::to_string(round));
    EXPECT_EQ(ran(), expected);
    EXPECT_THAT(sql("SELECT key FROM inorder_watermarks WHERE key NOT LIKE 'good:%'"), IsEmpty());
  }

  void expect_to_fail_alone(const char* statement, const char* detail) {
    SCOPED_TRACE(statement);
    expect_to_fail_alone([=](Transaction& tx) { tx.exec(statement); }, detail);
    expect_to_fail_alone([=](Transaction& tx) { tx.db().exec(statement); }, "");
  }

  void TearDown() override {
    EXPECT_THAT(store().read([](Reader& reader) { return reader.verify(); }).value(), IsEmpty());
    restart();
  }

  static constexpr const char* ran_sql = "SELECT payload FROM ran ORDER BY turn";
  Deed deed;
  int round = 0;
};

TEST_F(Misbehaving, AHandlerCannotBeginOrEndTheTransaction) {
  for (const char* statement : {"COMMIT", "END", "ROLLBACK", "BEGIN"}) {
    expect_to_fail_alone(statement, "leave out BEGIN, COMMIT and ROLLBACK");
  }
  expect_to_fail_alone("RELEASE inorder_handler", "the library's");
  expect_to_fail_alone("ROLLBACK TO inorder_handler", "the library's");
  expect_to_fail_alone([](Transaction& tx) { SQLite::Transaction(tx.db()).commit(); }, "authoriz");
}

TEST_F(Misbehaving, AHandlerCannotWriteOurTablesEvenWithOurOwnText) {
  for (const char* statement :
       {"DELETE FROM inorder_log", "UPDATE INORDER_STATE SET seed = 0", "DROP TABLE inorder_held",
        "DROP VIEW inorder_pending", "INSERT INTO relay VALUES (1)",
        "ALTER TABLE inorder_log ADD x", "CREATE INDEX mine ON inorder_log (type)",
        "CREATE TEMP TABLE inorder_log (x)", "DELETE FROM inorder_log WHERE ordinal = ?",
        "CREATE TEMP TRIGGER spy AFTER INSERT ON inorder_log BEGIN SELECT 1; END"}) {
    expect_to_fail_alone(statement, "the library's");
  }
}

TEST_F(Misbehaving, AHandlerCannotWeakenTheCommit) {
  for (const char* statement : {"PRAGMA synchronous = OFF", "PRAGMA wal_autocheckpoint = 1",
                                "PRAGMA query_only = 1", "PRAGMA max_page_count = 1"}) {
    expect_to_fail_alone(statement, "could harm a commit");
  }
  expect_to_fail_alone("ATTACH ':memory:' AS other", "one file only");
}

TEST_F(Misbehaving, AHandlerThatRollsAllBackFailsAlone) {
  expect_to_fail_alone("INSERT OR ROLLBACK INTO parent VALUES (1)", "UNIQUE");
  expect_to_fail_alone("INSERT INTO trap VALUES (1)", "trapped");
}

TEST_F(Misbehaving, AHandlerThatGoesOnAfterARollbackCommitsNothing) {
  for (const char* next :
       {"SELECT 1", "INSERT INTO ran (payload) VALUES ('leak')",
        "SAVEPOINT mine; INSERT INTO ran (payload) VALUES ('leak')",
        "SAVEPOINT mine; INSERT INTO ran (payload) VALUES ('leak'); RELEASE mine"}) {
    SCOPED_TRACE(next);
    expect_to_fail_alone(
        [=](Transaction& tx) {
          swallow(tx, "INSERT INTO trap VALUES (1)");
          swallow(tx, next);
          (void)attempt([&] { tx.advance("leak"); });
        },
        "rolled");
  }
}

TEST_F(Misbehaving, AHandlerMayUseSavepointsButNotTakeBackAnAdvance) {
  surround([](Transaction& tx) {
    tx.db().exec("SAVEPOINT s; DELETE FROM ran; ROLLBACK TO s; SAVEPOINT left_open");
  }).value();
  EXPECT_THAT(ran(), ElementsAre("a1", "1", "z1"));
  write([](Batch& batch) { batch.reset("bad:1"); });

  expect_to_fail_alone(
      [](Transaction& tx) {
        tx.exec("SAVEPOINT s");
        tx.advance("taken-back");
        tx.exec("ROLLBACK TO s");
      },
      "rolled");
}

TEST_F(Misbehaving, ABatchThatUndoesOurWritesAndGoesOnCommitsNothing) {
  for (const char* undo : {"ROLLBACK TO s", "INSERT INTO trap VALUES (1)"}) {
    for (const bool ingests_more : {false, true}) {
      const Result<Receipt> receipt = store().write([&](Batch& batch) {
        batch.exec("SAVEPOINT s");
        batch.ingest({"good", "a", "1"});
        swallow(batch, undo);
        batch.exec("SAVEPOINT again");
        if (ingests_more) batch.ingest({"good", "b", "2"});
      });
      ASSERT_EQ(code_of(receipt), Code::sql) << undo;
      EXPECT_THAT(receipt.error().message, HasSubstr("rolled"));
    }
  }
  EXPECT_EQ(send("good", "a", "1").events.at(0).ordinal, 1);
  EXPECT_THAT(ran(), ElementsAre("a"));
}

TEST_F(Misbehaving, ADeferredForeignKeyIsBlamedOnTheHandlerThatBrokeIt) {
  expect_to_fail_alone("INSERT INTO strict_child VALUES (9)", "FOREIGN KEY");
  expect_to_fail_alone("INSERT INTO child VALUES (9)", "FOREIGN KEY");
  expect_to_fail_alone(
      [](Transaction& tx) {
        tx.exec("PRAGMA defer_foreign_keys = ON");
        tx.exec("INSERT INTO strict_child VALUES (9)");
      },
      "FOREIGN KEY");
}

TEST_F(Misbehaving, AStatementLeftOpenHoldsUpNeitherTheCommitNorTheWal) {
  options.upkeep.checkpoint_pages = 20;
  for (const char* text :
       {"SELECT * FROM parent", "INSERT INTO child VALUES (1), (2) RETURNING 1"}) {
    std::optional<SQLite::Statement> open;
    surround([&](Transaction& tx) { open.emplace(tx.db(), text).executeStep(); }).value();
    for (int i = 0; i < 50; ++i) send("good", text[0] + std::to_string(i));
    EXPECT_LT(std::filesystem::file_size(folder / "app.db-wal"), 100 * 4096) << text;
  }
  EXPECT_EQ(ran().size(), 106);
  EXPECT_THAT(sql("SELECT parent FROM child"), ElementsAre("1", "2"));
}

TEST_F(Misbehaving, AHandlerMayThrowAnything) {
  struct Odd {};
  expect_to_fail_alone([](Transaction&) { throw std::out_of_range("too far"); }, "too far");
  expect_to_fail_alone([](Transaction&) { throw std::string("a string"); }, "a string");
  expect_to_fail_alone([](Transaction&) { throw "a literal"; }, "a literal");
  expect_to_fail_alone([](Transaction&) { throw Error{Code::failed, "an error"}; }, "an error");
  expect_to_fail_alone([](Transaction&) { throw 7; }, "unknown type");
  expect_to_fail_alone([](Transaction&) { throw Odd(); }, "unknown type");
  expect_to_fail_alone([](Transaction&) { throw static_cast<const char*>(nullptr); }, "unknown");
  expect_to_fail_alone([](Transaction&) { throw std::runtime_error(""); }, "");
}

TEST_F(Misbehaving, ManyHandlersThatRollAllBackCostNoMoreThanInProportion) {
  std::int64_t runs = 0;
  rules.on("fatal").retry({}).apply([&](Transaction& tx, const Event& event) {
    ++runs;
    if (event.payload == "fails") tx.exec("INSERT INTO trap VALUES (1)");
  });
  std::vector<Event> events(30'000, {"fatal", "works"});
  for (std::size_t at = 7; at < events.size(); at += 500) events[at].payload = "fails";
  events.push_back({"good", "last"});
  const Receipt receipt = store().ingest(events).value();
  EXPECT_EQ(receipt.events.back().decisions.at(0).verdict, Verdict::applied);

  // Beginning again for each of the sixty would take 900,000 runs.
  while (store().next_deadline().value()) tick_after(1s);
  EXPECT_LT(runs, 700'000);
  EXPECT_THAT(sql("SELECT payload, verdict, count(*) FROM inorder_verdicts JOIN inorder_log"
                  " USING (ordinal) WHERE type = 'fatal' GROUP BY 1, 2"),
              ElementsAre("fails|parked|60", "works|applied|29940"));
}

TEST_F(Misbehaving, OneThatHidesSqlitesLackOfMemoryHarmsNoOtherEvent) {
  const auto good_ones = [&] { return sql("SELECT payload FROM ran WHERE payload >= 'a'"); };
  store();
  std::int64_t nth = 0;
  for (bool struck = true; struck;) {
    Lines expected = good_ones();
    const Result<Receipt> receipt = surround([&, planned = ++nth](Transaction& tx) {
      fault = {.call = Call::sqlite_allocate, .nth = planned, .armed = true};
      swallow(tx, "INSERT INTO child SELECT id FROM parent WHERE length(randomblob(9000))");
      struck = std::exchange(fault, {}).has_struck();
      swallow(tx, "SELECT 1");
    });
    if (receipt) {
      for (const char* good : {"a", "z"}) expected.push_back(good + std::to_string(round));
    } else {
      EXPECT_EQ(code_of(receipt), Code::no_memory);
    }
    ASSERT_EQ(good_ones(), expected) << nth;
  }
  EXPECT_GT(nth, 1);
}

class SwallowedDiskError : public Misbehaving {
 protected:
  SwallowedDiskError() {
    file = disk / "app.db";
    options.vfs = Disk::vfs;
  }

  /// The handler hides what went wrong behind a statement that works.
  void expect_the_call_to_fail(const Fault& planned, const char* statement, Code code) {
    const Result<Receipt> receipt = surround([&](Transaction& tx) {
      sqlite3_db_release_memory(tx.db().getHandle());
      fault = planned;
      fault.armed = true;
      swallow(tx, statement);
      EXPECT_TRUE(std::exchange(fault, {}).has_struck());
      swallow(tx, "SELECT 1");
    });
    EXPECT_EQ(code_of(receipt), code);
    EXPECT_THAT(sql("SELECT * FROM inorder_log"), IsEmpty());
    surround([](Transaction&) {}).value();
    EXPECT_THAT(ran(), ElementsAre("a2", "2", "z2"));
  }

  Disk disk;
};

TEST_F(SwallowedDiskError, OfAReadFailsTheCallAndUsesNoRetry) {
  expect_the_call_to_fail({Call::read, 1}, "SELECT * FROM parent", Code::io);
}

TEST_F(SwallowedDiskError, OfAFullDiskFailsTheCallThoughSqliteUndoesOnlyTheStatement) {
  // It is larger than the cache, and so is written before the commit.
  expect_the_call_to_fail({Call::write, 1, true},
                          "INSERT INTO ran SELECT -id, zeroblob(10000000) FROM parent", Code::full);
}

}  // namespace
}  // namespace inorder::test
