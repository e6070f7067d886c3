#include <SQLiteCpp/Database.h>

#include "model/hash.hpp"
#include "support/app.hpp"
#ifndef _WIN32
#include "support/process.hpp"
#endif

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

using Interface = App;

TEST(Keys, DifferentPartsNeverMakeOneKey) {
  EXPECT_EQ(key("edit", "c1", 1002), "edit:c1:1002");
  EXPECT_EQ(key("a:b", "c\\"), "a\\:b:c\\\\");
  EXPECT_THROW(key("a", ""), Exception);
}

TEST(Results, ATemporaryGivesItsValueAwaySoThatALoopOverItIsSafe) {
  const auto make = []() -> Result<Lines> { return Lines{"a"}; };
  static_assert(std::is_same_v<decltype(make().value()), Lines>);
  const auto pass_on = [&]() -> Result<int> {
    BOOST_OUTCOME_TRYV(make());
    BOOST_OUTCOME_TRYV(Result<>(Error{.code = Code::busy}));
    return 1;
  };
  EXPECT_EQ(code_of(pass_on()), Code::busy);
}

TEST(Hash, GivesThePublishedValueOfSipHash) {
  const Digest digest = hash({0x0706050403020100, 0x0f0e0d0c0b0a0908}, "");
  EXPECT_EQ(digest.low, 0xe6a825ba047f81a3);
  EXPECT_EQ(digest.high, 0x930255c71472f66d);
}

TEST_F(Interface, AWriteWhoseBodyFailsLeavesNothing) {
  on("note").key(under("k")).apply(note_run);
  const auto failed = store().write([](Batch& batch) -> Result<> {
    batch.ingest({"note", "a", "e1"});
    batch.save_position("broker", "17");
    return Error{.message = "changed my mind"};
  });
  ASSERT_EQ(code_of(failed), Code::failed);
  EXPECT_EQ(store().read([](Reader& reader) { return reader.position("broker"); }).value(),
            std::nullopt);
  EXPECT_EQ(send("note", "a", "e1").events[0].decisions.at(0).verdict, Verdict::applied);
  EXPECT_THAT(sql("SELECT ordinal FROM inorder_log"), ElementsAre("1"));
}

TEST_F(Interface, CallingTheStoreFromAHandlerIsAnErrorNotADeadlock) {
  std::vector<std::optional<Code>> codes;
  on("note").apply([&](Transaction&, const Note&) {
    codes = {code_of(store().tick()), code_of(store().read([](Reader&) {})),
             code_of(store().next_deadline()), code_of(Store::open(file, {}, options))};
  });
  send("note", "a");
  EXPECT_THAT(codes, ElementsAre(Code::bad_call, Code::bad_call, Code::bad_call, Code::bad_call));
}

TEST_F(Interface, OnCommitHearsOfEachWriteInOrderAndMayWriteItself) {
  std::vector<Ordinal> heard;
  options.on_commit = [&](const Receipt& receipt) {
    if (receipt.events[0].ordinal == 1) send("note", "echo");
    heard.push_back(receipt.events[0].ordinal);
  };
  send("note", "a");
  tick_after(1s);
  EXPECT_THAT(heard, ElementsAre(1, 2));
}

TEST_F(Interface, ConsumeResumesAtTheEventWhoseEffectFailed) {
  on("note").apply();
  on("other").apply();
  for (const char* payload : {"a", "b", "c"}) send("note", payload);
  send("other", "x");
  Lines seen;
  const auto effect = [&](const Applied& applied) {
    seen.push_back(applied.event.payload);
    if (seen.size() == 2) throw std::runtime_error("the printer is off");
  };
  EXPECT_FALSE(store().consume("printer", "note", effect));
  restart();
  EXPECT_EQ(store().consume("printer", "note", effect).value(), 2);
  EXPECT_EQ(store().consume("printer", "note", effect).value(), 0);
  EXPECT_THAT(seen, ElementsAre("a", "b", "b", "c"));
}

TEST_F(Interface, SqlIsCheckedForItsParametersAndStatements) {
  const auto error_of = [&](const auto& body) { return store().write(body).error().message; };
  EXPECT_THAT(error_of([](Batch& b) { b.exec("INSERT INTO ran VALUES (?, ?)", 1); }),
              HasSubstr("2 parameters"));
  EXPECT_THAT(error_of([](Batch& b) { b.exec("SELECT 1; SELECT 2"); }), HasSubstr("one statement"));
  write([](Batch& batch) {
    EXPECT_EQ(batch.exec("INSERT INTO ran VALUES (1, ?); -- a comment", Blob{}), 1);
    EXPECT_EQ(batch.exec("SELECT 1"), 0);
    const Row row = batch.query("SELECT typeof(payload), 1.5, NULL FROM ran").at(0);
    EXPECT_EQ(row.text(0), "blob");
    EXPECT_EQ(row.text(1), "1.5");
    EXPECT_THROW((void)row.integer(2), Exception);
  });
}

TEST_F(Interface, APayloadIsTextOnlyIfItIsUtf8WithoutNul) {
  for (const std::string& payload : {std::string("ünïcödé and ASCII"), std::string("12345678\xff"),
                                     std::string("1234\0005678", 9)}) {
    const Ordinal ordinal = send("note", payload).events[0].ordinal;
    EXPECT_EQ(
        store().read([&](Reader& reader) { return reader.event_at(ordinal)->payload; }).value(),
        payload);
  }
  EXPECT_THAT(sql("SELECT typeof(payload) FROM inorder_log"), ElementsAre("text", "blob", "blob"));
}

TEST_F(Interface, AFurtherConnectionWritesTheAppsTablesButNotOurs) {
  const auto db = store().connect().value();
  restart();
  db->exec("BEGIN IMMEDIATE; INSERT INTO ran (payload) VALUES ('own'); COMMIT");
  EXPECT_THAT(ran(), ElementsAre("own"));
  EXPECT_THROW(db->exec("DELETE FROM inorder_log"), SQLite::Exception);
  EXPECT_THAT(rows(*db, "PRAGMA wal_autocheckpoint"), ElementsAre("0"));
}

TEST_F(Interface, OnOpenGivesEveryConnectionTheAppsFunctions) {
  options.on_open = [](SQLite::Database& db) { db.exec("CREATE TEMP VIEW answer AS SELECT 42"); };
  const auto ask = [](Reader& reader) {
    return reader.query("SELECT * FROM answer").at(0).integer(0);
  };
  EXPECT_EQ(store().read(ask).value(), 42);
  write([&](Batch& batch) { EXPECT_EQ(ask(batch), 42); });
}

TEST_F(Interface, TheWalStaysShortUnderSteadyWrites) {
  options.upkeep.checkpoint_pages = 50;
  options.durability = Durability::normal;
  for (int turn = 0; turn < 500; ++turn) send("note", std::string(3000, 'x'));
  EXPECT_LT(std::filesystem::file_size(file.string() + "-wal"), 80 * 4096);
}

// Repair.

using Repair = App;

TEST_F(Repair, ResetLetsWhatAWrongHolderBeatRun) {
  on("level").key(under("k")).highest(&Note::number).apply(note_run);
  for (const char* payload : {"x 999", "x 2", "x 1"}) send("level", payload);
  write([](Batch& batch) { EXPECT_EQ(batch.reset("k:x"), 2); });
  restart();
  EXPECT_THAT(verdicts(), ElementsAre("applied", "applied", "stale older"));
  EXPECT_THAT(sql("SELECT version, ordinal FROM inorder_watermarks"), ElementsAre("2|2"));
  EXPECT_EQ(code_of(store().write([](Batch& batch) { batch.reset("k:y"); })), Code::not_found);
}

TEST_F(Repair, SkipAndDiscardBothPassNumbers) {
  on("part").key(under("s")).sequence(&Note::number, 1).apply(note_run);
  for (const char* payload : {"s 3", "s 4", "s 5"}) send("part", payload);
  write([](Batch& batch) {
    EXPECT_EQ(batch.discard({.ordinal = 2}), 1);
    EXPECT_EQ(batch.skip("s:s").last, 2);
  });
  EXPECT_THAT(ran(), ElementsAre("s 3", "s 5"));
  EXPECT_THAT(sql("SELECT first, last, skipped FROM inorder_gaps ORDER BY 1"),
              ElementsAre("1|2|1", "4|4|1"));
  EXPECT_THAT(sql("SELECT action FROM inorder_actions"), ElementsAre("discard", "skip"));
}

TEST_F(Repair, RetryByReasonFreesWhatAWrongPrerequisiteKeptWaiting) {
  on("b").after(under("mistake")).apply(note_run);
  send("b", "x");
  restart();
  rules = {};
  on("b").after(under("a")).apply(note_run);
  write([](Batch& batch) {
    batch.advance("a:x");
    EXPECT_EQ(batch.retry({}), 0);
    EXPECT_EQ(batch.retry({.reason = Reason::after}), 1);
  });
  EXPECT_THAT(ran(), ElementsAre("x"));
}

TEST_F(Repair, ReplayGivesOldEventsToANewRuleOnce) {
  send("note", "a");
  restart();
  on("note").apply(note_run);
  send("note", "b");
  EXPECT_EQ(store().replay("note").value(), 1);
  EXPECT_EQ(store().replay("note").value(), 0);
  EXPECT_THAT(verdicts(), ElementsAre("applied", "applied"));
}

class Erasing : public App {
 protected:
  Erasing() {
    on("post").key(under("post")).apply();
    on("reply").after(under("post")).apply();
    on("delete").key(under("post")).tombstone().erase().apply();
  }

  [[nodiscard]] bool is_on_disk(const std::string& text) const {
#ifdef _WIN32
    const std::filesystem::directory_iterator files(folder.path());
    return std::any_of(begin(files), end(files), [&](const auto& entry) {
      return read_file(entry.path()).find(text) != std::string::npos;
    });
#else
    // Reads with another program, since closing a descriptor here would drop the store's locks.
    return run({"grep", "-qra", text, folder.path()}).status == 0;
#endif
  }
};

TEST_F(Erasing, LeavesNoTraceAndARedeliveryDoesNotBringItBack) {
  send("reply", "p 0 secret-reply", "r");
  send("post", "p 0 secret-post" + std::string(20'000, 's'), "p");
  send("post", "p 0 secret-conflict", "p");
  send("post", "q 0 public", "q");
  ASSERT_TRUE(is_on_disk("secret"));
  EXPECT_FALSE(write([](Batch& batch) { EXPECT_EQ(batch.erase("post:p"), 3); }).erasure_pending);
  EXPECT_TRUE(send("reply", "p 0 secret-reply", "r").events[0].duplicate);
  EXPECT_FALSE(is_on_disk("secret"));
  EXPECT_TRUE(is_on_disk("public"));
}

TEST_F(Erasing, ATombstoneErasesEarlierAndLaterArrivals) {
  send("post", "p 0 secret-post");
  send("delete", "p");
  send("reply", "p 0 secret-reply");
  EXPECT_THAT(sql("SELECT erased FROM inorder_log"), ElementsAre("1", "1", "1"));
  EXPECT_FALSE(is_on_disk("secret"));
}

TEST_F(Erasing, AReaderMakesItDueWork) {
  send("post", "p 0 secret");
  SQLite::Database reader(file.string());
  reader.exec("BEGIN; SELECT count(*) FROM inorder_log");
  EXPECT_TRUE(send("delete", "p").erasure_pending);
  EXPECT_EQ(store().next_deadline().value(), start_time + 1s);
  reader.exec("COMMIT");
  EXPECT_FALSE(tick_after(1s).erasure_pending);
  EXPECT_FALSE(is_on_disk("secret"));
  EXPECT_EQ(store().next_deadline().value(), std::nullopt);
}

using Pruning = App;

TEST_F(Pruning, KeepsHoldersPendingUnreadAndTheLastAndKnowsRedeliveries) {
  on("level").key(under("k")).highest(&Note::number).apply();
  on("wait").after(under("never")).apply();
  on("note").apply();
  send("level", "x 1", "gone");
  send("level", "x 2");
  send("wait", "x");
  ASSERT_TRUE(store().consume("reader", "", [](const Applied&) {}));
  send("note", "unread");
  send("unhandled", "last");
  clock.pass(2h);
  EXPECT_EQ(store().prune({.events = 1h}).value().events, 1);
  EXPECT_THAT(sql("SELECT ordinal FROM inorder_log"), ElementsAre("2", "3", "4", "5"));
  EXPECT_TRUE(send("level", "x 1", "gone").events[0].duplicate);
  EXPECT_EQ(send("level", "x 9", "gone").events[0].decisions.at(0).reason, Reason::conflict);

  EXPECT_EQ(store().prune({.ids = 1h}).value().ids, 1);
  EXPECT_FALSE(send("level", "x 1", "gone").events[0].duplicate);
}

TEST_F(Pruning, ANumberThatIsKeptIsStillFoundBehindThoseThatWentAfterIt) {
  on("part").key(under("s")).sequence(&Note::number, 5).late(Late::apply).apply();
  for (const char* payload : {"s 5", "s 1", "s 2"}) send("part", payload);
  clock.pass(2h);
  ASSERT_EQ(store().prune({.events = 1h}).value().events, 1);
  const Decision again = send("part", "s 5 other").events[0].decisions.at(0);
  EXPECT_EQ(again.reason, Reason::conflict);
  EXPECT_EQ(again.beaten_by, 1);
}

TEST_F(Pruning, EventsFromBeforeTheClockWasSetAreNotTakenForOld) {
  clock.set(Time(1min));
  send("note", "a");
  send("note", "b");
  clock.set(start_time);
  send("note", "c");
  EXPECT_EQ(store().prune({.events = 1h}).value().events, 0);
  clock.pass(2h);
  EXPECT_EQ(store().prune({.events = 1h}).value().events, 2);
}

TEST_F(Pruning, WithKeepTheFileStopsGrowing) {
  options.keep = {.events = 10min, .ids = 20min};
  options.upkeep.flush_every = 2048;
  options.durability = Durability::normal;
  on("part").key(under("s")).sequence(&Note::number, 0).timeout(1s).apply();
  int number = 0;
  const auto pages_after = [&](int minutes) {
    for (; minutes > 0; --minutes, clock.pass(1min)) {
      write([&](Batch& batch) {
        for (int count = 0; count < 200; ++count, ++number) {
          const std::string id = std::to_string(number);
          if (number % 97 != 0)
            batch.ingest(
                {"part", std::to_string(number % 4) + " " + std::to_string(number / 4), id});
        }
        batch.advance("cursor", number);
      });
    }
    return std::stoi(sql("PRAGMA page_count").at(0));
  };
  const int settled = pages_after(100);
  EXPECT_LE(pages_after(200), settled * 11 / 10);
}

}  // namespace
}  // namespace inorder::test
