#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/connection.hpp"
#include "model/state.hpp"

namespace inorder::storage {

/// Something that decided verdicts and was no arrival: due work, or what a person or the app did.
struct TimelineEntry {
  /// The numbers are stored.
  enum class Kind : std::uint8_t {
    woken,
    deadline,
    retry,    ///< From format 1: a selection, whose `version` is how many it took.
    discard,  ///< One verdict.
    skip,     ///< `version` is the first and the last number.
    reset,    ///< `ordinal` is where it began, and `version` the last step before it, if known.
    advance,
    seed,
    erase,
    upgrade,  ///< Before this, due work was not recorded.
    expire,   ///< The key that this event last moved under this rule or, for a seed, `key`.
  };

  Kind kind = Kind::woken;
  Ordinal ordinal = 0;
  std::optional<RuleId> rule{};
  std::optional<Reason> reason{};
  std::string key{};
  Version version{};
  bool joins = false;  ///< It is part of the same action as the entry before it.

  std::int64_t number = 0;
  Ordinal after = 0;  ///< The last event at that moment.
  Time at{};
  bool without_rules = false;  ///< The process had none, so it could only mark work due.
  bool approximate = false;    ///< From format 1: `after` may be too low, and `at` tells the rest.
};

/// An entry at which an event was decided again: after a conflict, after a reset had reopened it,
/// or after its handler had failed or asked to run later.
struct Retry {
  Ordinal ordinal = 0;
  RuleId rule = whole_event;
  std::int64_t entry = 0;
  Reason reason = Reason::none;  ///< `older` if it was stale, whatever for.

  friend auto operator<=>(const Retry&, const Retry&) = default;
};

/// A key or a prefix that was forgotten.
struct ForgottenKey {
  std::int64_t hash = 0;
  std::size_t length = 0;
  bool is_prefix = false;
  std::int64_t times = 1;

  static std::int64_t hash_of(std::int64_t seed, std::string_view key);
  friend auto operator<=>(const ForgottenKey&, const ForgottenKey&) = default;
};

/// `inorder_timeline` and `inorder_forgotten`.
class Timeline {
 public:
  explicit Timeline(db::Connection& db) : db_(db) {}

  /// Ignores `entry.number`.
  void add(const TimelineEntry& entry);

  /// The first entry above a number.
  std::optional<TimelineEntry> next(std::int64_t number);
  /// The number of the last entry that came before an event was logged.
  std::int64_t last_before(Ordinal ordinal);
  /// True if there is such an entry above a number.
  bool has(TimelineEntry::Kind kind, std::int64_t above);
  /// Those above a number, in order.
  std::vector<Retry> retries(std::int64_t above);

  void remove(const KeyRange& keys);
  /// Removes those of the oldest `limit` that are from before a time, and returns how many. While
  /// the log is whole, a rebuild needs them all, and it removes none.
  std::int64_t prune(Time before, std::size_t limit);

  /// Adds to `times`, if it is known.
  void add(const ForgottenKey& key);
  /// In order.
  std::vector<ForgottenKey> forgotten();
  void replace(const std::vector<ForgottenKey>& keys);
  /// Every key and name that `forget` could remove, outside the journal. Some come several times.
  void each_name(const std::function<void(std::string_view)>& visit);

 private:
  db::Connection& db_;
};

}  // namespace inorder::storage
