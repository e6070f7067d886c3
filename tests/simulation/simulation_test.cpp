// Random cases, each run on the model and on real stores. The environment chooses which:
//
//   INORDER_SIM_SEED=1       the first seed
//   INORDER_SIM_COUNT=1000   how many seeds
//
// A failure prints a `Case` in C++, which can be pasted into a call of `simulate`.

#include <gtest/gtest.h>
#include <sqlite3.h>

#include <cstdlib>
#include <set>
#include <string>

#include "checks.hpp"
#include "generate.hpp"
#include "simulate.hpp"

namespace inorder::sim {
namespace {

// SQLite's count of its memory takes a lock at each allocation, which is a tenth of the run.
[[maybe_unused]] const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

/// Stops at the third seed that fails, and prints the smallest form of each.
void sweep(std::uint64_t stride, Case (*make)(std::uint64_t),
           const std::function<void(const Case&, Medium)>& check) {
  const std::uint64_t first = setting("INORDER_SIM_SEED", 1);
  const std::uint64_t end = first + setting("INORDER_SIM_COUNT", 1000);
  int failures = 0;
  for (std::uint64_t seed = first; seed < end && failures < 3; seed += stride) {
    // Real files cost several times as much, and bring in the WAL and its checkpoints.
    const Medium medium = seed % 40 == 1 ? Medium::file : Medium::memory;
    const Trial trial = [&](const Case& run) { check(run, medium); };
    const Case run = make(seed);
    const std::optional<std::string> fault = fault_in(run, trial);
    if (!fault) continue;
    ++failures;
    const Case small = shrink(run, trial);
    ADD_FAILURE() << "INORDER_SIM_SEED=" << seed << " fails. Shrunk from " << run.calls()
                  << " calls to " << small.calls() << ":\n"
                  << show(small) << '\n'
                  << fault_in(small, trial).value_or(*fault);
  }
}

TEST(Simulation, TheStoreAgreesWithTheModelAndKeepsItsPromises) {
  std::set<std::string> reached;
  sweep(1, generate,
        [&](const Case& run, Medium medium) { simulate_and_note(run, medium, reached); });
  if (HasFailure() || setting("INORDER_SIM_COUNT", 1000) < 1000) return;

  // Agreement says nothing of what the cases never reach.
  const std::set<std::string> wanted{"applied",
                                     "applied tie",
                                     "applied timeout",
                                     "applied late",
                                     "stale older",
                                     "stale tie",
                                     "stale deleted",
                                     "stale repeat",
                                     "waiting after",
                                     "waiting gap",
                                     "delayed window",
                                     "delayed future",
                                     "delayed retry",
                                     "parked error",
                                     "parked invalid",
                                     "parked conflict",
                                     "parked timeout",
                                     "parked late",
                                     "parked future",
                                     "discarded",
                                     "discarded timeout",
                                     "unhandled",
                                     "a pruned event",
                                     "a restart",
                                     "a restart that is followed",
                                     "a reset after a restart",
                                     "a retired id",
                                     "a snapshot",
                                     "a range that overlaps",
                                     "a window behind a retry",
                                     "a tie that is parked",
                                     "a version that has expired",
                                     "a waiter that is no longer taken",
                                     "a clock that comes back",
                                     "a wait in its grace",
                                     "a wait that began in a dip",
                                     "a forgotten holder"};
  EXPECT_EQ(reached, wanted);
}

TEST(Simulation, PruningNeverMakesAHandlerRunThatWouldNotHave) {
  sweep(3, [](std::uint64_t seed) { return pruned_and_resent(generate(seed)); }, simulate);
}

TEST(Simulation, HoldersDoNotDependOnTheOrderOfArrivalOrOnThreads) {
  sweep(20, [](std::uint64_t seed) { return calmed(generate(seed)); }, race);
}

TEST(Simulation, ARebuildWithTheSameRulesGivesTheSameVerdictsAndRows) {
  sweep(
      10, [](std::uint64_t seed) { return rebuildable(generate(seed)); },
      [](const Case& run, Medium) { rebuild(run); });
}

TEST(Simulation, EachRunOfASenderThatCountsAgainGoesOnceAndInOrder) {
  for (std::uint64_t seed = 1; seed <= setting("INORDER_SIM_COUNT", 1000) / 10; ++seed) {
    // With an event taken away it would fail for that reason, so it is not shrunk.
    const Case run = restarting(seed);
    const auto fault =
        fault_in(run, [](const Case& each) { follow_restart(each, Medium::memory); });
    ASSERT_EQ(fault, std::nullopt) << show(run);
  }
}

TEST(Simulation, WorkThatIsDueByTheClockIsSpreadOverWrites) {
  for (std::uint64_t seed = 0; seed < 3; ++seed)
    EXPECT_NO_THROW(simulate(crowded(seed), Medium::memory));
}

TEST(Simulation, AFailingCaseShrinksToTheCallsThatMatter) {
  const Trial no_event_is_stale = [](const Case& run) {
    for (const auto& [slot, row] : simulate(run, Medium::memory).verdicts) {
      if (row.verdict == Verdict::stale) throw Fault("one is");
    }
  };
  Case run;
  for (std::uint64_t seed = 1; run.calls() <= 20 || !fault_in(run, no_event_is_stale); ++seed)
    run = generate(seed);
  const Case small = shrink(run, no_event_is_stale);
  EXPECT_EQ(small.calls(), 2);
  EXPECT_EQ(fault_in(small, no_event_is_stale), "one is");
}

}  // namespace
}  // namespace inorder::sim
