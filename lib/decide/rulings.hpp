#pragma once

// What the files of this folder build rulings from.

#include <utility>

#include "decide/decide.hpp"
#include "model/time.hpp"

namespace inorder::decide {

inline Ruling with(Ruling&& ruling, Verdict verdict, Reason reason, Ordinal beaten_by = 0) {
  ruling.verdict = verdict;
  ruling.reason = reason;
  ruling.beaten_by = beaten_by;
  ruling.effect.reset();
  ruling.passes = Passes::nothing;
  return ruling;
}

inline Ruling run(Ruling&& ruling, Effect effect, Reason reason = Reason::none) {
  ruling.reason = reason == Reason::none && ruling.flags.timed_out ? Reason::timeout : reason;
  ruling.effect = effect;
  return ruling;
}

inline Ruling lasting(Ruling&& ruling, Time start, const std::optional<Duration>& length) {
  if (length) {
    ruling.started_at = start;
    ruling.deadline = later_by(start, *length);
  }
  return ruling;
}

/// A wait keeps the start that it had, if it goes on for the same reason.
inline Ruling put_off(const Case& q, Ruling&& ruling, Verdict verdict, Reason reason,
                      const std::optional<Duration>& length) {
  const bool goes_on = q.before.reason == reason;
  const Time start = goes_on ? q.before.started_at.value_or(q.now) : q.now;
  return lasting(with(std::move(ruling), verdict, reason), start, length);
}

inline Ruling late(const Case& q, Ruling&& ruling, const Facts& facts) {
  if (q.policy.late == Late::apply || ruling.flags.may_be_late) {
    return run(std::move(ruling), Effect::history, Reason::late);
  }
  return with(std::move(ruling), Verdict::parked, Reason::late,
              facts.watermark ? facts.watermark->holder : 0);
}

Ruling by_sequence(const Case& q, Ruling&& ruling, const Facts& facts);

}  // namespace inorder::decide
