#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "inorder/event.hpp"

namespace inorder {

/// What one rule decided for one event.
enum class Verdict : std::uint8_t {
  applied,    ///< The handler ran and committed.
  stale,      ///< Another event beat it.
  waiting,    ///< Stored until a key is set or a number comes.
  delayed,    ///< Stored until a time.
  parked,     ///< Stored until a person or the app says `retry` or `discard`.
  discarded,  ///< Given up on purpose.
  unhandled,  ///< No rule takes it.
};

inline constexpr std::array all_verdicts{Verdict::applied,  Verdict::stale,  Verdict::waiting,
                                         Verdict::delayed,  Verdict::parked, Verdict::discarded,
                                         Verdict::unhandled};

enum class Reason : std::uint8_t {
  none,
  tie,       ///< Equal versions and different payloads: the id or the payload settled it.
  timeout,   ///< It waited too long.
  late,      ///< Its turn in a window or a sequence has passed.
  older,     ///< Its version is below the watermark.
  deleted,   ///< Its key or a prerequisite has a tombstone.
  repeat,    ///< The same thing was applied before.
  after,     ///< A prerequisite is not set.
  gap,       ///< A lower number has not come.
  window,    ///< Lower versions may still come.
  future,    ///< Its time is far ahead of the clock.
  retry,     ///< Its handler failed, or asked to run later.
  error,     ///< Its handler failed at every attempt.
  invalid,   ///< It could not be read.
  conflict,  ///< Its id or its number came before with other content.
};

/// The word that SQL and the docs use. `Reason::none` is empty.
std::string_view to_string(Verdict verdict);
std::string_view to_string(Reason reason);
std::optional<Reason> reason_named(std::string_view word);

/// True of waiting, delayed and parked.
constexpr bool is_pending(Verdict verdict) {
  return verdict == Verdict::waiting || verdict == Verdict::delayed || verdict == Verdict::parked;
}

struct Decision {
  std::string rule{};  ///< Empty for a verdict on the whole event.
  Verdict verdict = Verdict::unhandled;
  Reason reason = Reason::none;
  std::string key{};        ///< Empty if the rule has none.
  std::string waits_for{};  ///< The key that a `waiting`, `after` event needs next.
  Ordinal beaten_by = 0;    ///< The event that made it stale, late or a conflict.
  std::string detail{};  ///< The error of a failed handler, the field that is invalid, and so on.
};

/// A number for each verdict.
class Counts {
 public:
  std::int64_t& operator[](Verdict verdict) { return counts_[static_cast<std::size_t>(verdict)]; }
  std::int64_t operator[](Verdict verdict) const {
    return counts_[static_cast<std::size_t>(verdict)];
  }

 private:
  std::array<std::int64_t, all_verdicts.size()> counts_{};
};

}  // namespace inorder
