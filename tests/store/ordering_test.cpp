#include <algorithm>

#include "support/app.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Ordering = App;

TEST_F(Ordering, TheLatestWinsAndTheReceiptNamesWhoBeatTheRest) {
  on("status").key(under("user")).latest(seconds_in).apply(note_run);
  send("status", "u 2 online");
  restart();
  const Decision loser = send("status", "u 1 away").events.at(0).decisions.at(0);
  EXPECT_EQ(loser.verdict, Verdict::stale);
  EXPECT_EQ(loser.reason, Reason::older);
  EXPECT_EQ(loser.beaten_by, 1);
  EXPECT_EQ(loser.key, "user:u");
  EXPECT_THAT(ran(), ElementsAre("u 2 online"));
}

TEST_F(Ordering, ATieHasTheSameHolderInEveryOrder) {
  on({"created", "updated"}).name("item").key(under("item")).highest(&Note::number).apply();
  std::vector<Event> events{
      {"created", "i 1 z", "99"}, {"updated", "i 1 a", "10"}, {"updated", "i 1 b", "9"}};
  const auto by_payload = [](const Event& event) { return event.payload; };
  std::ranges::sort(events, {}, by_payload);
  do {
    Store fresh = Store::open(":memory:", rules).value();
    ASSERT_TRUE(fresh.ingest(events));
    EXPECT_EQ(fresh.read([](Reader& reader) { return reader.find("item:i")->id; }).value(), "10");
  } while (std::ranges::next_permutation(events, {}, by_payload).found);
}

TEST_F(Ordering, ARedeliveryAddsNothingAndAConflictIsParkedOnce) {
  on("note").apply(note_run);
  send("note", "a", "e1");
  restart();
  const Arrival again = send("note", "a", "e1").events.at(0);
  EXPECT_TRUE(again.duplicate);
  EXPECT_EQ(again.ordinal, 1);
  EXPECT_FALSE(send("note", "b", "e1").events.at(0).duplicate);
  EXPECT_EQ(send("note", "b", "e1").events.at(0).ordinal, 2);
  EXPECT_THAT(verdicts(), ElementsAre("applied", "parked conflict"));

  write([](Batch& batch) { batch.retry({.ordinal = 2}); });
  EXPECT_THAT(ran(), ElementsAre("a", "b"));
}

TEST_F(Ordering, BWaitsForADeclaredAAndRunsInItsTransaction) {
  on("a").key(under("a")).apply(note_run);
  on("b").after(under("a")).apply([](Transaction& tx, const Note&) {
    tx.exec("INSERT INTO ran (payload) VALUES (?)",
            "b saw " + tx.find(tx.claim().after[0])->payload);
  });
  EXPECT_EQ(send("b", "x").events.at(0).decisions.at(0).waits_for, "a:x");
  restart();
  const Receipt receipt = send("a", "x 7");
  EXPECT_EQ(receipt.others.counts()[Verdict::applied], 1);
  EXPECT_THAT(ran(), ElementsAre("x 7", "b saw x 7"));
}

TEST_F(Ordering, BWaitsForAByHandAndASeesTheEarlyB) {
  on("a").key(under("a")).apply([](Transaction& tx, const Note&) {
    tx.exec("INSERT INTO ran (payload) VALUES (?)", "a saw " + tx.waiting_for("a:x").at(0).payload);
  });
  on("b").apply([](Transaction& tx, const Note& note) {
    note_run(tx, note);
    if (!tx.find(key("a", note.thing))) tx.wait_for(key("a", note.thing));
  });
  send("b", "x 2");
  EXPECT_THAT(ran(), IsEmpty());
  EXPECT_THAT(verdicts(), ElementsAre("waiting after"));
  restart();
  send("a", "x 1");
  EXPECT_THAT(ran(), ElementsAre("a saw x 2", "x 2"));
}

TEST_F(Ordering, AHandlerThatWaitsIsAskedAgainAtEachMoveOfTheKey) {
  on("level").key(under("level")).highest(&Note::number).apply();
  on("need").apply([](Transaction& tx, const Note& note) {
    if (tx.watermark("level:x")->version < note.number) return tx.wait_for("level:x");
    note_run(tx, note);
  });
  send("level", "x 1");
  send("need", "x 3");
  send("level", "x 2");
  EXPECT_THAT(ran(), IsEmpty());
  send("level", "x 3");
  EXPECT_THAT(ran(), ElementsAre("x 3"));
  const auto history =
      store().read([](Reader& reader) { return reader.history("level:x", 2); }).value();
  EXPECT_THAT(history, ElementsAre(testing::Field(&Event::payload, "x 2"),
                                   testing::Field(&Event::payload, "x 3")));
}

TEST_F(Ordering, ATombstoneEndsItsKeyAndAllThatWaitsForIt) {
  on("post").key(under("post")).apply(note_run);
  on("edit").after(under("post")).apply(note_run);
  on("delete").key(under("post")).tombstone().apply(note_run);
  send("edit", "p 1");
  send("delete", "p 2");
  send("post", "p 3");
  EXPECT_THAT(verdicts(), ElementsAre("stale deleted", "applied", "stale deleted"));
}

TEST_F(Ordering, AFailingHandlerRollsBackAloneAndMovesNoKey) {
  on("good").apply(note_run);
  on("bad").key(under("bad")).retry({1s}).apply([](Transaction& tx, const Note& note) -> Result<> {
    note_run(tx, note);
    tx.advance("side");
    return Error{.message = "no such account"};
  });
  ASSERT_TRUE(store().ingest(std::vector<Event>{{"good", "1"}, {"bad", "2"}, {"good", "3"}}));
  EXPECT_THAT(ran(), ElementsAre("1", "3"));
  EXPECT_THAT(sql("SELECT key FROM inorder_watermarks"), IsEmpty());
  EXPECT_FALSE(store().read([](Reader& reader) { return reader.watermark("side"); }).value());
  EXPECT_EQ(store().next_deadline().value(), start_time + 1s);
  tick_after(1s);
  EXPECT_THAT(sql("SELECT verdict, reason, detail, attempts FROM inorder_pending"),
              ElementsAre("parked|error|no such account|2"));
  EXPECT_EQ(store().next_deadline().value(), std::nullopt);
}

TEST_F(Ordering, RetryInUsesUpNoRetry) {
  on("job").retry({}).apply([](Transaction& tx, const Note& note) {
    if (tx.now() < start_time + 10s) tx.retry_in(5s);
    note_run(tx, note);
  });
  send("job", "j");
  tick_after(5s);
  EXPECT_THAT(ran(), IsEmpty());
  tick_after(5s);
  EXPECT_THAT(ran(), ElementsAre("j"));
}

TEST_F(Ordering, AdvanceGuardsEachFieldOfAPatchAndWakesWaiters) {
  on("patch").apply([](Transaction& tx, const Note& note) {
    if (tx.advance(key("field", note.thing), note.number)) note_run(tx, note);
  });
  on("use").after(under("field")).apply(note_run);
  send("use", "name 0");
  send("patch", "name 5");
  send("patch", "name 4");
  send("patch", "age 4");
  EXPECT_THAT(ran(), ElementsAre("name 5", "name 0", "age 4"));
}

TEST_F(Ordering, ASnapshotAdvancesASequencePastTheNumbersThatItCovers) {
  on("delta").key(under("doc")).sequence(&Note::number, 1).apply(note_run);
  send("delta", "d 4");
  send("delta", "d 6");
  write([](Batch& batch) { EXPECT_TRUE(batch.advance("doc:d", 5)); });
  EXPECT_THAT(verdicts(), ElementsAre("stale older", "applied"));
}

TEST_F(Ordering, ARepeatedNumberIsFoundFarBackInItsSequence) {
  on("part").key(under("s")).sequence(&Note::number, 1).apply();
  write([](Batch& batch) {
    for (int number = 200; number > 0; --number)
      batch.ingest({"part", "s " + std::to_string(number)});
  });
  EXPECT_EQ(send("part", "s 70").events[0].decisions[0].beaten_by, 131);
  EXPECT_EQ(send("part", "s 3 other").events[0].decisions[0].reason, Reason::conflict);
}

TEST_F(Ordering, ANumberThatIsBeingRetriedIsNeverSkipped) {
  on("part")
      .key(under("s"))
      .sequence(&Note::number, 1)
      .timeout(10s)
      .retry({1min})
      .apply([](Transaction& tx, const Note& note) {
        if (note.number == 1) throw std::runtime_error("broken");
        note_run(tx, note);
      });
  send("part", "s 1");
  send("part", "s 2");
  tick_after(30s);
  EXPECT_THAT(verdicts(), ElementsAre("delayed retry", "waiting gap"));
  tick_after(30s);
  EXPECT_THAT(verdicts(), ElementsAre("parked error", "applied timeout"));
}

TEST_F(Ordering, ATimeOutAddedLaterAppliesToWhatAlreadyWaits) {
  on("part").key(under("s")).sequence(&Note::number, 1).apply(note_run);
  send("part", "s 2");
  restart();
  rules = {};
  on("part").key(under("s")).sequence(&Note::number, 1).timeout(10s).apply(note_run);
  tick_after(0s);
  tick_after(10s);
  EXPECT_THAT(ran(), ElementsAre("s 2"));
}

TEST_F(Ordering, RulesThatDisagreeAboutAKeyAreParkedWithTheReason) {
  on("a").key(under("k")).highest(&Note::number).apply();
  on("b").key(under("k")).sequence(&Note::number, 1).apply();
  on("c").key(under("c")).apply();
  on("c").name("c again").key(under("c")).apply();
  send("a", "x 1");
  EXPECT_THAT(send("b", "x 2").events[0].decisions[0].detail,
              HasSubstr("rule \"a\" set it by (highest)"));
  EXPECT_THAT(send("c", "x").events[0].decisions.at(1).detail, HasSubstr("the same key"));
}

TEST_F(Ordering, ContradictoryRulesAreRefusedBeforeTheFileIsMade) {
  on("a").key(under("k")).after(under("j")).sequence(&Note::number, 1).apply();
  const auto opened = Store::open(file, rules, options);
  ASSERT_EQ(code_of(opened), Code::bad_rules);
  EXPECT_THAT(opened.error().message, HasSubstr("remove `after`"));
  EXPECT_FALSE(std::filesystem::exists(file));
}

TEST_F(Ordering, AProcessMarksAnothersWorkDueAndLeavesItAlone) {
  on("b").after(under("a")).apply(note_run);
  send("b", "x");
  Rules others;
  others.on<Note>("a", decode_note).key(under("a")).apply();
  Store other = Store::open(file, others, options).value();
  ASSERT_TRUE(other.ingest({"a", "x"}));
  EXPECT_THAT(sql("SELECT due FROM inorder_pending"), ElementsAre("1"));
  EXPECT_EQ(other.next_deadline().value(), std::nullopt);
  EXPECT_EQ(store().next_deadline().value(), start_time);
  tick_after(0s);
  EXPECT_THAT(ran(), ElementsAre("x"));
}

TEST_F(Ordering, IdsAndWatermarksSurviveManyFlushesAndRestarts) {
  options.upkeep.flush_every = 200;
  on("note").key(under("k")).apply();
  std::vector<Event> events;
  events.reserve(6000);
  for (int at = 0; at < 6000; ++at)
    events.push_back({"note", "n" + std::to_string(at % 5000), std::to_string(at)});
  for (std::size_t at = 0; at < events.size(); at += 750) {
    ASSERT_TRUE(store().ingest(std::span(events).subspan(at, 750)));
    if (at % 2250 == 0) restart();
  }
  const Receipt again = store().ingest(events).value();
  EXPECT_TRUE(std::ranges::all_of(again.events, &Arrival::duplicate));
  EXPECT_THAT(sql("SELECT verdict, count(*) FROM inorder_verdicts GROUP BY 1"),
              ElementsAre("applied|5000", "stale|1000"));
  EXPECT_THAT(sql("SELECT count(*) FROM inorder_watermarks"), ElementsAre("5000"));
  EXPECT_THAT(sql("SELECT max(bucket) > 4096 FROM inorder_id_buckets"), ElementsAre("1"));
}

}  // namespace
}  // namespace inorder::test
