#pragma once

// A GoogleTest matcher on top of `inorder::check`. The test that includes it links GoogleMock.

#include <gmock/gmock.h>

#include <functional>
#include <ostream>
#include <span>
#include <utility>
#include <vector>

#include "inorder/check.hpp"

namespace inorder {

class AnyOrderMatcher {
 public:
  using is_gtest_matcher = void;

  AnyOrderMatcher(std::span<const Event> events, CheckOptions options)
      : events_(events.begin(), events.end()), options_(std::move(options)) {}

  /// A check that cannot be made throws, so that it fails the test under `Not` as well.
  template <class RulesOrMaker>
  bool MatchAndExplain(const RulesOrMaker& rules, std::ostream* explanation) const {
    const CheckReport report = check(rules, events_, options_).value();
    if (explanation != nullptr) *explanation << '\n' << to_string(report);
    return !report.finding;
  }

  void DescribeTo(std::ostream* out) const {
    *out << "ends alike however " << events_.size() << " events arrive";
  }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "depends on how " << events_.size() << " events arrive";
  }

 private:
  std::vector<Event> events_;
  CheckOptions options_;
};

/// Matches `Rules`, or a function that makes them, in which `check` finds no fault:
///
///     EXPECT_THAT(rules, inorder::WorksInAnyOrder(events, {.store = options}));
inline AnyOrderMatcher WorksInAnyOrder(std::span<const Event> events, CheckOptions options = {}) {
  return {events, std::move(options)};
}

/// GoogleTest prints rules by their names, rather than as bytes.
inline void PrintTo(const Rules& rules, std::ostream* out) {
  *out << "rules";
  for (const Rule& rule : rules.list()) *out << " \"" << rule.name << '"';
}

}  // namespace inorder
