// Cases that the default seeds do not reach.

#include <gtest/gtest.h>

#include "simulate.hpp"

namespace inorder::sim {
namespace {

Call numbered(char type, int number, int extent = 0) {
  return {.type = type, .message = {.number = number, .extent = extent}};
}

TEST(RareCases, LateNumbersAreNoRestartAfterAPrune) {
  const Case run{.spaces = {{'a', {.order = Order::sequence, .follows = true}}},
                 .rules = {{.types = "x", .space = 'a', .timeout = 8}},
                 .content_ids = true,
                 .writes = {{.calls = {numbered('x', 4)}},
                            {.at = 50},
                            {.at = 60, .prune = 1},
                            {.at = 60, .calls = {numbered('x', 0), numbered('x', 1)}}}};
  EXPECT_EQ(simulate(run, Medium::memory).handled.size(), 1);
}

TEST(RareCases, ARangeOverAPrunedNumberAndASkippedOneDoesNotRunLate) {
  const Case run{.spaces = {{'a', {.order = Order::sequence, .ranges = true}}},
                 .rules = {{.types = "x", .space = 'a', .timeout = 7, .late = Late::apply}},
                 .writes = {{.calls = {numbered('x', 0), numbered('x', 4)}},
                            {.at = 22, .prune = 1},
                            {.at = 22, .calls = {numbered('x', 0, 1)}}}};
  EXPECT_EQ(simulate(run, Medium::memory).handled.size(), 2);
}

TEST(RareCases, ARangeOverOneThatBeganBelowTheFirstNumberAndAnErasedOneIsAConflict) {
  const Case run{.spaces = {{'a', {.order = Order::sequence, .first = 1, .ranges = true}}},
                 .rules = {{.types = "xy", .space = 'a'}, {.types = "y", .space = 'b'}},
                 .writes = {{.calls = {numbered('x', 0, 1), numbered('y', 2)}},
                            {.calls = {{.what = Do::erase, .key = "b:0"}}},
                            {.calls = {numbered('x', 0, 2)}}}};
  EXPECT_EQ(simulate(run, Medium::memory).handled.size(), 3);
}

TEST(RareCases, AnEventThatAnotherStoreLoggedInADipIsNotOldWhenTheClockReturns) {
  const Case run{.keep = 172800,
                 .steady_clock = true,
                 .writes = {{.at = 259199},
                            {.second = true, .calls = {{.type = 'x'}}},
                            {.at = 259186, .slept = true, .calls = {{.type = 'w'}}}}};
  EXPECT_NO_THROW(simulate(run, Medium::memory));
}

TEST(RareCases, ARepeatOfAnEventThatWasErasedLaterIsNoConflictInARebuild) {
  const Case run{.spaces = {{'a', {.order = Order::sequence}}},
                 .rules = {{.types = "w", .space = 'b'}, {.types = "wx", .space = 'a'}},
                 .writes = {{.calls = {{.type = 'w'}, {.type = 'x'}}},
                            {.calls = {{.what = Do::erase, .key = "b:0"}}}}};
  EXPECT_NO_THROW(rebuild(run));
}

TEST(RareCases, ARepeatUnderAnotherRuleSaysNothingOfAnErasedEventsContent) {
  const Case run{.spaces = {{'a', {.order = Order::sequence, .wrap = 8, .ranges = true}}},
                 .rules = {{.types = "z", .space = 'c'}, {.types = "z", .space = 'a'}},
                 .writes = {{.calls = {numbered('z', 0, 2), numbered('z', 11), numbered('z', 14)}},
                            {.calls = {numbered('z', 19),
                                       {.type = 'z', .message = {.extent = 2, .needs = {0, 0, 0}}},
                                       {.what = Do::erase, .key = "a:0"}}}}};
  EXPECT_NO_THROW(rebuild(run));
}

TEST(RareCases, AnErasedEventThatTwoRulesGaveOneKeyDoesNotWaitInARebuild) {
  const Case run{.rules = {{.types = "z", .space = 'c'},
                           {.types = "z", .space = 'b'},
                           {.types = "z", .space = 'c', .after = 'c', .tombstone = true}},
                 .writes = {{.calls = {{.type = 'z', .message = {.needs = {2, 2, 0}}},
                                       {.type = 'z', .message = {.thing = 2}}}},
                            {.calls = {{.what = Do::erase, .key = "b:0"}}}}};
  EXPECT_NO_THROW(rebuild(run));
}

TEST(RareCases, AnExpiredVersionIsLateForARuleThatTheExpiringStoreLacks) {
  const Case run{
      .spaces = {{'a', {.order = Order::latest, .expire = 4}}},
      .rules = {{.types = "x", .space = 'a'}, {.types = "y", .space = 'a', .first_only = true}},
      .writes = {{.calls = {numbered('x', 2)}},
                 {.at = 20, .second = true},
                 {.at = 20, .calls = {numbered('y', 1)}}}};
  EXPECT_EQ(simulate(run, Medium::memory).handled.size(), 1);
}

TEST(RareCases, AWaiterThatWasDiscardedWaitsInARebuildToo) {
  const Call waiter{.type = 'x', .message = {.awaits = "a:1", .reach = 4}};
  const Call setter{.type = 'x', .message = {.thing = 1}};
  const Case run{.spaces = {{'a', {.order = Order::sequence}}},
                 .rules = {{.types = "x", .space = 'a'}},
                 .writes = {{.calls = {waiter, setter}}, {.calls = {{.what = Do::discard}}}}};
  EXPECT_NO_THROW(rebuild(run));
}

}  // namespace
}  // namespace inorder::sim
