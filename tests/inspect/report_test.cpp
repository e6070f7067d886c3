// `status` and `explain`.

#include "desk.hpp"

namespace inorder::test {
namespace {

using Numbers = std::vector<std::int64_t>;

template <class Items, class Field>
Numbers each(const Items& items, Field field) {
  Numbers numbers;
  for (const auto& item : items) numbers.push_back(item.*field);
  return numbers;
}

Numbers ordinals(const std::vector<Record>& records) { return each(records, &Record::ordinal); }

class Report : public Desk {
 protected:
  Status status(std::size_t limit = 10) {
    return look([&](Reader& reader) { return reader.status(clock.now(), limit); });
  }

  template <class... Args>
  Explanation explain(const Args&... args) {
    return look([&](Reader& reader) { return reader.explain(args...); });
  }

  /// Events 1 to `length`, each of which waits for the next. The last waits for `end`.
  void send_chain(int length, const std::string& end) {
    open(32'768);
    write([&](Batch& batch) {
      for (int link = 1; link <= length; ++link) {
        const std::string next = link == length ? end : "k" + std::to_string(link + 1);
        batch.ingest({"once", "k" + std::to_string(link) + " 0 " + next});
      }
    });
  }
};

TEST_F(Report, StatusCountsEverythingAndListsOnlyAsManyAsAsked) {
  for (const char* payload : {"a 0 x", "b 0 x", "c 0 x"}) send("once", payload);
  send("once", "d 0", "!4");
  for (const char* payload : {"p 100", "p 100 other", "p 100 third", "p 95"})
    send("latest", payload);
  send("window", "w 1");
  send("unknown", "");
  clock.pass(1min);

  const Status seen = status(1);
  EXPECT_EQ(seen.events, 10);
  EXPECT_EQ(seen.verdicts[Verdict::waiting], 3);
  EXPECT_EQ(seen.due, 1);
  EXPECT_EQ(ordinals(seen.oldest_waits), Numbers{1});
  EXPECT_EQ(ordinals(seen.parked), Numbers{4});
  EXPECT_EQ(ordinals(seen.ties), Numbers{7});
  EXPECT_EQ(seen.tie_count, 2);
  EXPECT_EQ(each(seen.lateness, &Bar::count), (Numbers{3, 0, 0, 0, 1, 0, 0, 0, 0, 0}));
  ASSERT_EQ(seen.rules.size(), 7);
  EXPECT_EQ(seen.rules[0].verdicts[Verdict::unhandled], 1);
  EXPECT_EQ(seen.rules[1].name, "once");
  EXPECT_EQ(seen.rules[1].verdicts[Verdict::parked], 1);

  send("once", "x 0");
  EXPECT_EQ(each(status().waits, &Bar::count), (Numbers{0, 0, 0, 0, 0, 0, 4, 0, 0, 0}));
}

TEST_F(Report, GapsLeaveOutNumbersThatAreHeldOrWereGivenUp) {
  for (const char* payload : {"s 1", "s 4", "s 7", "s 10", "s 9223372036854775807"})
    send("count", payload);
  write([](Batch& batch) { batch.discard({.ordinal = 3}); });
  const Status seen = status();
  EXPECT_EQ(each(seen.gaps, &Gap::first), (Numbers{2, 5, 8, 11, 7}));
  EXPECT_EQ(each(seen.gaps, &Gap::last), (Numbers{3, 6, 9, INT64_MAX - 1, 7}));
  EXPECT_EQ(explain("s", 2U).gaps.size(), 2);
  EXPECT_EQ(explain("s", 2U).gap_count, 5);
}

TEST_F(Report, StatusSaysWhenMoreSequencesAreStalledThanItCounted) {
  open(32'768);
  write([](Batch& batch) {
    for (int key = 0; key < 10'000; ++key) batch.ingest({"count", std::to_string(key) + " 2"});
  });
  EXPECT_FALSE(status().more_gaps);
  send("count", "another 2");
  EXPECT_TRUE(status().more_gaps);
  EXPECT_EQ(status().gap_count, 10'000);
}

TEST_F(Report, AKeyShowsItsNewestVerdictsItsOldestWaitersAndItsActions) {
  for (const char* payload : {"s 1", "s 2", "s 3", "s 9", "s 8", "s 7"}) send("count", payload);
  const Explanation told = explain("s", 4U);
  EXPECT_EQ(told.watermark->holder, 3);
  EXPECT_EQ(told.verdict_count, 6);
  EXPECT_EQ(ordinals(told.verdicts), (Numbers{2, 3, 4, 5}));
  EXPECT_EQ(told.waits.at(0).gap->last, 6);

  write([](Batch& batch) { batch.skip("s"); });
  EXPECT_EQ(explain("s").actions.at(0).name, "skip");
  EXPECT_EQ(explain(4).actions.size(), 1);
  EXPECT_EQ(explain(1).actions.size(), 0);

  for (const char* payload : {"a 0 y x x", "b 0 x", "c 0 x x"}) send("once", payload);
  EXPECT_EQ(explain("x", 2U).waiter_count, 3);
  EXPECT_EQ(ordinals(explain("x", 2U).waiters), (Numbers{7, 8}));
  EXPECT_EQ(explain("x").waits.at(0).key, "x");
}

TEST_F(Report, AnEventShowsTheActionsThatReachedItThoughTheyDidNotNameIt) {
  send("once", "user:1 0");
  send("once", "other 0 x");
  write([](Batch& batch) {
    batch.erase_prefix("user:");
    batch.discard({.reason = Reason::after});
  });
  EXPECT_EQ(look([](Reader& log) { return log.verdicts(2); }).at(0).verdict, Verdict::discarded);
  for (const auto& [ordinal, name] : {std::pair(1, "erase"), std::pair(2, "discard")}) {
    ASSERT_EQ(explain(ordinal).actions.size(), 1);
    EXPECT_EQ(explain(ordinal).actions[0].name, name);
  }
}

TEST_F(Report, AKeyThatOnlyAdvanceSetIsExplained) {
  send("advance", "field 3");
  EXPECT_EQ(explain("field").verdicts.at(0).detail, "set with advance");
}

TEST_F(Report, EachMissingPrerequisiteIsFollowedToItsOwnEnd) {
  send("once", "set 0");
  send("once", "a 0 nobody set broken s t");
  send("once", "broken 0", "!3");
  send("count", "s 3");
  send("count", "t 2");
  send("count", "t 1", "!6");
  const std::vector<Wait> waits = explain(2).waits;
  ASSERT_EQ(waits.size(), 4);
  EXPECT_EQ(waits[0].end, WaitEnd::missing);
  EXPECT_EQ(waits[0].key, "nobody");
  EXPECT_EQ(waits[1].end, WaitEnd::blocked);
  EXPECT_EQ(ordinals(waits[1].chain), (Numbers{2, 3}));
  EXPECT_EQ(waits[2].end, WaitEnd::gap);
  EXPECT_EQ(waits[2].gap->last, 2);
  EXPECT_EQ(ordinals(waits[3].chain), (Numbers{2, 6}));
  EXPECT_EQ(ordinals(explain(5).waits.at(0).chain), (Numbers{5, 6}));
}

TEST_F(Report, AnEventThatWaitsForItselfIsACycle) {
  send("once", "a 0 a");
  EXPECT_EQ(explain(1).waits.at(0).end, WaitEnd::cycle);
  EXPECT_EQ(explain(1).waits.at(0).length, 1);
}

TEST_F(Report, ALongChainIsFollowedToItsEndAndShownByItsEnds) {
  send_chain(5000, "root");
  for (const Ordinal start : {1, 2999, 3000, 4900}) {
    const Wait wait = explain(start).waits.at(0);
    EXPECT_EQ(wait.end, WaitEnd::missing);
    EXPECT_EQ(wait.key, "root");
    EXPECT_EQ(wait.length, 5001 - start);
    ASSERT_EQ(wait.chain.size(), 20);
    EXPECT_EQ(wait.chain[9].ordinal, start + 9);
    EXPECT_EQ(wait.chain[10].ordinal, 4991);
  }
}

TEST_F(Report, ALongCycleIsFoundWhereverItCloses) {
  for (const std::string closes_at : {"k1", "k1500", "k4000"}) {
    file = dir / closes_at;
    send_chain(5000, closes_at);
    const Wait wait = explain(1).waits.at(0);
    EXPECT_EQ(wait.end, WaitEnd::cycle);
    EXPECT_EQ(wait.key, closes_at);
    EXPECT_EQ(wait.length, 5000);
  }
}

TEST_F(Report, WhatIsUnknownIsNotFoundAndWhatWasPrunedSaysSo) {
  send("unknown", "");
  send("unknown", "");
  clock.pass(2h);
  store->prune({.events = 1h}).value();
  const auto failure = [&](auto subject) {
    return store->read([&](Reader& reader) { return reader.explain(subject); }).error();
  };
  EXPECT_EQ(failure("nothing").code, Code::not_found);
  EXPECT_EQ(failure(1).message, "event 1 was pruned");
  EXPECT_EQ(failure(3).message, "event 3 is not in the log, which ends at 2");
  EXPECT_EQ(status().events, 1);
}

}  // namespace
}  // namespace inorder::test
