#pragma once

#include <optional>

#include "db/connection.hpp"
#include "model/state.hpp"
#include "storage/clock_records.hpp"

namespace inorder::storage {

struct Due {
  Time at{};  ///< `Time::min()` if it was woken.
  Ordinal ordinal = 0;

  friend auto operator<=>(const Due&, const Due&) = default;
};

/// The pending verdicts as the clock sees them.
class Deadlines {
 public:
  explicit Deadlines(db::Connection& db) : db_(db) {}

  /// False if nothing is woken or has a deadline.
  bool any();
  /// Of what is woken, retried, or dated in the future.
  std::optional<Due> first_run(RuleId rule);
  /// Of the time-outs and windows that end after a time.
  std::optional<Due> first_wait_end(RuleId rule, Time after);

  /// True if the clock has gone back to before one of a rule's waits began, has come back from
  /// there, or has been set for the first time.
  bool are_off(RuleId rule, Time now);
  /// Starts such waits again now or, if the clock has come back, gives them their first deadline.
  void correct(RuleId rule, Time now);
  /// The clock has returned, so the waits that began meanwhile move ahead as far as it had fallen.
  /// Call it before `correct`.
  void leave_dip(const ClockDip& dip, Time now);

 private:
  db::Connection& db_;
};

}  // namespace inorder::storage
