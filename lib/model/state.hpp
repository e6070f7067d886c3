#pragma once

// What the store remembers of keys and verdicts, as plain values. The numbers of these enums are
// stored: see the migrations.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inorder/report.hpp"

namespace inorder {

/// A rule's number in one store.
using RuleId = std::int64_t;
inline constexpr RuleId whole_event = 0;

/// What a step does to its key, and so what last moved a watermark.
enum class Effect : std::uint8_t {
  history,  ///< It ran under the key, and the watermark stayed.
  once,
  latest,
  highest,
  sequence,
  advanced,
  deleted,
  erased,
};

/// The numbers of a sequence that one event covers. Most cover one.
struct Numbers {
  std::int64_t first = 0;
  std::int64_t last = 0;  ///< One below `first` if there are none.

  /// From a version, which is the last number, and the first if that is another.
  static Numbers of(const Version& last, std::optional<std::int64_t> first) {
    const std::int64_t number = last.front();
    return {first.value_or(number), number};
  }

  [[nodiscard]] bool empty() const { return last < first; }
  bool operator==(const Numbers&) const = default;
};

constexpr std::int64_t successor(std::int64_t number) {
  return number == INT64_MAX ? number : number + 1;
}

/// The time in a version of `latest`.
inline Time time_in(const Version& version) { return Time(Duration(version.front())); }

/// A watermark, with what the engine needs to go on from it.
struct StoredWatermark {
  Version version{};
  Ordinal holder = 0;
  RuleId rule = whole_event;
  Effect kind = Effect::once;
  Step head = 0;  ///< The last step of the key's history.

  [[nodiscard]] bool deleted() const { return kind >= Effect::deleted; }
  /// Of a counter or a sequence.
  [[nodiscard]] std::int64_t number() const { return version.front(); }
};

/// What an event has been through, where that changes how it is next decided.
struct Flags {
  bool timed_out = false;
  bool may_be_late = false;     ///< A person has retried it.
  bool may_conflict = false;    ///< A person has retried it as a conflict.
  bool released = false;        ///< Its window is over, or a time-out has passed the gap before it.
  bool lists_needs = false;     ///< Storage lists its prerequisites apart from it.
  bool asked_to_wait = false;   ///< Its handler called `wait_for`.
  bool lacked_need = false;     ///< What it timed out on was a prerequisite.
  bool is_ahead = false;        ///< It is delayed as `future`, and nothing has overtaken it.
  bool stalls_window = false;   ///< In a window, it is being retried or waits for one that is.
  bool was_ahead = false;       ///< It is or was delayed as `future`.
  bool overtaken = false;       ///< An event with a true time took its key during that delay.
  bool lacks_snapshot = false;  ///< It waits for its own key, which a snapshot will set.
  bool of_old_run = false;      ///< Its number belongs to a run of its sequence that has ended.
  bool of_new_run = false;      ///< A conflict of ids that a restart may have resolved.

  /// True of the few that a move of their own key may concern.
  [[nodiscard]] bool is_watching() const { return timed_out || is_ahead || stalls_window; }
};

/// One rule's verdict on one event.
struct Standing {
  Verdict verdict = Verdict::applied;
  Reason reason = Reason::none;
  Version version{};
  Ordinal beaten_by = 0;
  std::string detail{};
  std::string waits_for{};
  std::int64_t need = 0;                ///< Which of its prerequisites `waits_for` is.
  std::optional<std::int64_t> first{};  ///< In a sequence, the first number.
  std::optional<Time> started_at{};     ///< When its time-out, retry or window began.
  std::optional<Time> deadline{};
  std::optional<Duration> lateness{};
  std::int64_t attempts = 0;
  Flags flags{};
  std::optional<std::int64_t> range_from{};  ///< If it covers the numbers from this to `version`.
  Version waits_until{};                     ///< What `waits_for` must reach. Empty: any move.
  std::string place{};  ///< Sorts the pending events of a sequence or a window. Empty for others.
  bool place_quotes_payload =
      false;  ///< Not stored: it tells storage that erasing needs more care.

  [[nodiscard]] Numbers numbers() const { return Numbers::of(version, range_from); }
  /// True if it is pending with a number in a sequence.
  [[nodiscard]] bool has_number() const { return first && !place.empty(); }
};

/// A pending verdict.
struct Pending : Standing {
  Ordinal ordinal = 0;
  RuleId rule = whole_event;
  std::string key{};
  Time deferred_at{};
  bool woken = false;
  std::optional<Time> first_start{};  ///< What `started_at` was before the clock went back.
};

/// A settled verdict, or an `advance`.
struct JournalEntry {
  Step step = 0;
  Ordinal ordinal = 0;
  RuleId rule = whole_event;
  std::optional<Verdict> verdict{};  ///< Not set for an `advance`.
  Reason reason = Reason::none;
  std::optional<Effect> effect{};
  std::string key{};
  Version version{};
  Step previous = 0;
  Ordinal beaten_by = 0;
  Time settled_at{};
  std::optional<Time> deferred_at{};
  std::optional<Duration> lateness{};
  std::int64_t attempts = 0;
  std::vector<std::string> needs{};
  std::string detail{};
  std::optional<std::int64_t> range_from{};  ///< If it covers the numbers from this to `version`.

  [[nodiscard]] Numbers numbers() const { return Numbers::of(version, range_from); }
};

/// Numbers that a sequence passes without running them in turn.
struct SkippedRange {
  enum class Kind : std::uint8_t { before_first, skipped, ran_late, in_snapshot };

  std::int64_t first = 0;
  std::int64_t last = 0;
  Kind kind = Kind::skipped;
  Step step = 0;  ///< At which it ran late.
};

/// What is known of a sequence's sender counting from the start again. Each count is a run.
struct Runs {
  // The last change from one run to the next.
  std::int64_t ended = 0;      ///< How many runs have ended.
  Ordinal ended_at_event = 0;  ///< The last event in the log then.
  Step ended_at_step = 0;

  // The conflicts that may begin the next run.
  Ordinal first_again = 0;         ///< The newest with the first number.
  std::int64_t second_number = 0;  ///< The number that follows that one's.
  Ordinal second_again = 0;        ///< The one with that number, once the new run is parked.
  Ordinal parked_from = 0;         ///< The first event of that run.

  // A stale snapshot. It counts only while the key's history ends at `stale_at_step`.
  Ordinal stale_snapshot = 0;
  Step stale_at_step = 0;
  bool stale_since = false;  ///< Another event has been stale after it.
};

/// The keys from `low` up to, and without, `high`.
struct KeyRange {
  std::string low;
  std::string high;

  static KeyRange only(std::string_view key) { return {std::string(key), std::string(key) + '\0'}; }

  static KeyRange starting(std::string_view prefix) {
    constexpr std::size_t beyond_any_key = 8;  // UTF-8 has no byte 0xff at all.
    return {std::string(prefix), std::string(prefix).append(beyond_any_key, '\xff')};
  }

  [[nodiscard]] bool is_one() const { return high.size() == low.size() + 1; }
  [[nodiscard]] bool has(std::string_view key) const { return low <= key && key < high; }
};

}  // namespace inorder
