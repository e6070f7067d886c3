// Work that is done in steps or pages, on a log long enough to take several.

#include <algorithm>

#include "support/app.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class Backlog : public App {
 protected:
  /// Events numbered from `first`, each with an id and a thing of its own.
  static std::vector<Event> numbered(const char* type, int count, int first = 1) {
    std::vector<Event> events;
    for (int number = first; number < first + count; ++number)
      events.push_back({type, std::to_string(number), std::to_string(number)});
    return events;
  }

  std::ptrdiff_t duplicates_among(const std::vector<Event>& events) {
    return std::ranges::count(store().ingest(events).value().events, true, &Arrival::duplicate);
  }

  void TearDown() override {
    EXPECT_THAT(store().read([](Reader& reader) { return reader.verify(); }).value(), IsEmpty());
  }
};

TEST_F(Backlog, IdsAreKnownWhileTheirFiltersWearOutAndBeforeTheyAreBuiltAgain) {
  const std::vector<Event> events = numbered("any", 140'000);
  EXPECT_EQ(duplicates_among(events), 0);
  EXPECT_EQ(duplicates_among(numbered("any", 2000, 139'001)), 1000);
  restart();
  EXPECT_EQ(duplicates_among(numbered("any", 2000)), 2000);
  EXPECT_EQ(duplicates_among(numbered("any", 2000, 140'001)), 1000);
}

TEST_F(Backlog, PruneGoesThroughItAllAndKeepsItsIds) {
  const std::vector<Event> events = numbered("any", 4500);
  store().ingest(events).value();
  clock.pass(2h);
  std::vector<std::int64_t> reached;
  const auto progress = [&](std::int64_t done, std::int64_t) { reached.push_back(done); };
  EXPECT_EQ(store().prune({.events = 1h}, progress).value().events, 4499);
  EXPECT_THAT(reached, ElementsAre(2000, 4000, 4500));
  EXPECT_EQ(duplicates_among(events), 4500);
}

TEST_F(Backlog, KeepGoesOnFromWhereItWasAfterARestartAndThenRests) {
  store().ingest(numbered("any", 3500)).value();
  restart();
  options.keep = {.events = 1h, .ids = 1h};
  tick_after(2h);
  EXPECT_THAT(sql("SELECT count(*) FROM inorder_log"), ElementsAre("2500"));
  restart();
  for (int ticks = 0; ticks < 10 && store().next_deadline().value() <= store().now(); ++ticks)
    store().tick().value();
  EXPECT_THAT(sql("SELECT ordinal FROM inorder_log"), ElementsAre("3500"));
  EXPECT_GT(store().next_deadline().value(), store().now());
  EXPECT_EQ(duplicates_among(numbered("any", 3500)), 1);
}

TEST_F(Backlog, ReplayAndConsumeGiveEachEventOnceAndInOrder) {
  store().ingest(numbered("n", 4500)).value();
  restart();
  on("n").apply(note_run);
  EXPECT_EQ(store().replay("n").value(), 4500);
  EXPECT_EQ(store().replay("n").value(), 0);

  Lines given;
  const auto effect = [&](const Applied& applied) { given.push_back(applied.event.payload); };
  EXPECT_EQ(store().consume("mailer", "n", effect).value(), 4500);
  EXPECT_EQ(store().consume("mailer", "n", effect).value(), 0);
  EXPECT_EQ(given, sql("SELECT payload FROM inorder_log ORDER BY ordinal"));
  EXPECT_EQ(given, ran());
  const Status status =
      store().read([&](Reader& reader) { return reader.status(store().now()); }).value();
  EXPECT_EQ(status.readers.at(0).name, "mailer");
  EXPECT_EQ(status.readers.at(0).step, status.last_step);
}

TEST_F(Backlog, ATombstoneErasesWhatCameLongBeforeThereWasOne) {
  on("n").key(under("k")).apply();
  store().ingest(numbered("n", 80'000)).value();
  restart();
  on("delete").key(under("k")).tombstone().erase().apply();
  for (const char* thing : {"1", "40000", "80000"}) send("delete", thing);
  EXPECT_THAT(sql("SELECT id FROM inorder_log WHERE erased AND type = 'n'"),
              ElementsAre("1", "40000", "80000"));
}

}  // namespace
}  // namespace inorder::test
