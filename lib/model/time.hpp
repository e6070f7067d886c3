#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

#include "inorder/event.hpp"

namespace inorder {

/// A clock that reads earlier than this was never set.
inline constexpr Time clock_is_set_from = std::chrono::sys_days(std::chrono::year(2020) / 1 / 1);

/// `a - b`, stopping at the ends of the range: versions are any 64-bit numbers.
constexpr std::int64_t distance(std::int64_t a, std::int64_t b) {
  using Range = std::numeric_limits<std::int64_t>;
  if (b < 0 && a > Range::max() + b) return Range::max();
  if (b > 0 && a < Range::min() + b) return Range::min();
  return a - b;
}

constexpr std::int64_t nanoseconds(Time time) { return time.time_since_epoch().count(); }

constexpr Time earlier_by(Time time, Duration span) {
  return Time(Duration(distance(nanoseconds(time), span.count())));
}

constexpr Time later_by(Time time, Duration span) { return earlier_by(time, -span); }

}  // namespace inorder
