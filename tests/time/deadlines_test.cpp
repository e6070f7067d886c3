#include "support/app.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

/// A refund waits ten minutes for its order, and is then discarded.
class Refunds : public App {
 protected:
  Refunds() {
    on("order").key(under("order")).apply(note_run);
    on("refund").after(under("order")).timeout(10min, OnTimeout::discard).apply(note_run);
  }

  void reopen_after(Duration closed) {
    restart();
    clock.pass(closed);
    store();
  }

  [[nodiscard]] Lines waiting() const { return sql("SELECT count(*) FROM inorder_pending"); }
};

TEST_F(Refunds, AWriteTakesItsEventsBeforeItEndsTimeOuts) {
  send("refund", "a");
  clock.pass(1h);
  send("order", "a");
  EXPECT_THAT(verdicts(), ElementsAre("applied", "applied"));
}

TEST_F(Refunds, WhatRanOutWhileTheStoreWasClosedWaitsAMinuteMore) {
  send("refund", "a");
  send("refund", "b");
  reopen_after(9h);
  EXPECT_EQ(store().next_deadline().value(), clock.now() + 1min);
  tick_after(59s);
  send("order", "a");
  EXPECT_THAT(verdicts(), ElementsAre("applied", "waiting after", "applied"));
  tick_after(1s);
  EXPECT_THAT(verdicts(), ElementsAre("applied", "discarded timeout", "applied"));
}

TEST_F(Refunds, TheGraceCountsOnlyOpenTimeAndDoesNotBeginAfresh) {
  send("refund", "a");
  reopen_after(9h);
  tick_after(25s);
  reopen_after(9h);
  clock.pass(25s);  // With no write.
  reopen_after(9h);
  tick_after(9s);
  EXPECT_THAT(waiting(), ElementsAre("1"));
  tick_after(1s);
  EXPECT_THAT(waiting(), ElementsAre("0"));
}

TEST_F(Refunds, EachClosingGivesItsOwnDeadlinesAWholeGrace) {
  send("refund", "a");
  reopen_after(9h);
  clock.pass(40s);
  send("refund", "b");
  reopen_after(9h);
  tick_after(20s);
  EXPECT_THAT(verdicts(), ElementsAre("discarded timeout", "waiting after"));
  tick_after(40s);
  EXPECT_THAT(waiting(), ElementsAre("0"));
}

TEST_F(Refunds, AWriteThatFailsDoesNotCostTheGrace) {
  send("refund", "a");
  reopen_after(9h);
  EXPECT_FALSE(store().write([](Batch& batch) {
    batch.ingest({"order", "a"});
    throw std::runtime_error("no");
  }));
  tick_after(1s);
  EXPECT_THAT(waiting(), ElementsAre("1"));
}

TEST_F(Refunds, TheAppEndsTheGraceByCatchingUp) {
  send("refund", "a");
  reopen_after(9h);
  EXPECT_EQ(store().caught_up().value().others.counts()[Verdict::discarded], 1);
}

TEST_F(Refunds, AMachineThatSleptGivesAGraceToo) {
  Duration awake{};
  options.steady_clock = [&] { return awake; };
  send("refund", "a");
  awake += 1s;
  tick_after(9h);
  EXPECT_THAT(waiting(), ElementsAre("1"));
  awake += 1min;
  tick_after(1min);
  EXPECT_THAT(waiting(), ElementsAre("0"));
  restart();
}

TEST_F(Refunds, HeldDeadlinesEndOnlyOnceTheyAreLetGo) {
  send("refund", "a");
  store().hold_deadlines(true);
  tick_after(1h);
  EXPECT_THAT(waiting(), ElementsAre("1"));
  EXPECT_EQ(store().next_deadline().value(), std::nullopt);
  store().hold_deadlines(false);
  tick_after(0s);
  EXPECT_THAT(waiting(), ElementsAre("0"));
}

TEST_F(Refunds, TheFirstDeadlineStandsWhenTheClockComesBackFromADip) {
  for (const Duration dip : {Duration(1h), Duration(500 * 24h)}) {
    const Time began = clock.now();
    send("refund", "a");
    clock.set(began - dip);
    send("refund", "b");
    clock.set(began + 30s);
    tick_after(0s);
    EXPECT_THAT(waiting(), ElementsAre("2"));
    EXPECT_EQ(store().next_deadline().value(), began + 10min);
    tick_after(570s);
    EXPECT_THAT(waiting(), ElementsAre("0"));
  }
}

TEST_F(Refunds, OnlyAWaitThatBeganOnAnUnsetClockStartsAgainWhenThatIsSet) {
  const Time began = clock.now();
  send("refund", "a");
  clock.set(began - 50 * 365 * 24h);
  send("refund", "b");
  clock.set(began + 30s);
  tick_after(0s);
  EXPECT_EQ(store().next_deadline().value(), began + 10min);
  tick_after(570s);
  EXPECT_THAT(verdicts(), ElementsAre("discarded timeout", "waiting after"));
  EXPECT_EQ(store().next_deadline().value(), began + 30s + 10min);
}

TEST_F(Refunds, AClockThatStaysBackStartsTheWaitAgain) {
  send("refund", "a");
  tick_after(-24h);
  tick_after(10min);
  EXPECT_THAT(waiting(), ElementsAre("0"));
}

TEST_F(Refunds, TimeOutsAreBoundedInEachWriteAndReleasesAreNot) {
  write([](Batch& batch) {
    for (int count = 0; count < 2500; ++count) {
      batch.ingest({"refund", "a"});
      batch.ingest({"refund", "b"});
    }
  });
  EXPECT_EQ(send("order", "a").others.counts()[Verdict::applied], 2500);
  const Receipt first = tick_after(1h);
  EXPECT_EQ(first.others.counts()[Verdict::discarded], 1000);
  EXPECT_TRUE(first.more_due);
  EXPECT_LE(store().next_deadline().value(), clock.now());
  EXPECT_TRUE(tick_after(0s).more_due);
  EXPECT_FALSE(tick_after(0s).more_due);
  EXPECT_THAT(waiting(), ElementsAre("0"));
}

TEST_F(Refunds, ARehearsalSaysWhatWouldHappenAndStoresNothing) {
  send("refund", "a");
  const Receipt would =
      store().rehearse([](Batch& batch) { batch.ingest({"order", "a", "1"}); }).value();
  EXPECT_EQ(would.others.counts()[Verdict::applied], 1);
  EXPECT_THAT(verdicts(), ElementsAre("waiting after"));
  EXPECT_FALSE(send("order", "a", "1").events[0].duplicate);
}

}  // namespace
}  // namespace inorder::test
