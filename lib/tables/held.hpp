#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/connection.hpp"
#include "model/state.hpp"

namespace inorder::tables {

/// Names one pending verdict, as it stood when it was found.
struct HeldRef {
  Ordinal ordinal = 0;
  RuleId rule = whole_event;
  Reason reason = Reason::none;
};

/// From the first three columns.
HeldRef read_ref(const db::Rows& row);

struct GapWaiter {
  std::int64_t number = 0;
  std::int64_t first = 0;  ///< Of its sequence.
};

struct Due {
  Time at{};  ///< `Time::min()` if it was woken.
  Ordinal ordinal = 0;

  friend auto operator<=>(const Due&, const Due&) = default;
};

/// `inorder_held`, the pending verdicts, and `inorder_needs`, their prerequisites.
///
/// A waiter is listed under the first key that it lacks, and no other. So setting a key costs
/// nothing for the events that could not yet run anyway.
class HeldTable {
 public:
  /// It must not change the table.
  using Visit = std::function<void(const HeldRef&)>;

  explicit HeldTable(db::Connection& db) : db_(db) {}

  /// Call it as each transaction begins.
  void forget() { maybe_any_ = maybe_asking_ = maybe_overdue_ = std::nullopt; }

  /// False if nothing is pending, which spares most questions.
  bool any();

  /// False if nothing is woken or has a deadline.
  bool any_due_ever();

  std::optional<Held> find(Ordinal ordinal, RuleId rule);

  /// For one that a search has just found, and so must be there.
  Held at(Ordinal ordinal, RuleId rule);
  Held at(const Due& due, RuleId rule);

  std::vector<Held> of_event(Ordinal ordinal);

  void insert(const Held& held);
  void replace(const Held& held);
  void remove(const Held& held);

  void list_needs(Ordinal ordinal, RuleId rule, const std::vector<std::string>& keys);

  /// Its prerequisites from the one at this place on, for as long as `visit` returns true.
  void each_need(const Held& held, std::int64_t from,
                 const std::function<bool(std::int64_t need, std::string_view key)>& visit);

  /// Leaves it for the next run of due work in a process that has its rule.
  void mark_woken(Ordinal ordinal, RuleId rule);
  void mark_waiters_woken(RuleId rule);

  // Each of these goes oldest first.

  void each_waiter(std::string_view key, const Visit& visit);

  /// The waiters whose handlers asked for this key. They are then no longer listed under it.
  void take_askers(std::string_view key, const Visit& visit);

  /// Those with such a key or prerequisite.
  void each_mentioning(const KeyRange& keys, const Visit& visit);

  /// Those with this key, in no order.
  void each_under(std::string_view key, const Visit& visit);

  void each_matching(std::optional<Ordinal> ordinal, std::optional<RuleId> rule,
                     std::optional<Reason> reason, const Visit& visit);

  /// The ordinals of the first `limit` events that have this prerequisite and wait.
  std::vector<Ordinal> waiting_for(std::string_view key, std::size_t limit);

  /// Those under a key with this reason, in order up to a place, while `visit` returns true.
  void each_placed(std::string_view key, Reason reason, std::string_view through,
                   const std::function<bool(const HeldRef&)>& visit);

  /// The least version at or above a place, among those under a key with this reason.
  std::optional<std::int64_t> least_number(std::string_view key, Reason reason,
                                           std::string_view from);

  /// True if an event is pending under a key with a number in this range.
  bool has_number(std::string_view key, std::int64_t first, std::int64_t last);

  /// Of the events that wait at a gap in a sequence, the one with the least number.
  std::optional<GapWaiter> lowest_waiter(std::string_view key);

  /// True if an event above this place has waited out its time-out at a gap.
  bool has_overdue(std::string_view key, std::string_view above);

  std::optional<Due> first_due(RuleId rule);

  /// True if the clock went back to before one of a rule's waits began, or has been set since.
  bool needs_restart(RuleId rule, Time now);
  void restart(RuleId rule, Time now);

 private:
  void write(db::Sql sql, const Held& held);

  db::Connection& db_;
  std::optional<bool> maybe_any_;
  std::optional<bool> maybe_asking_;
  std::optional<bool> maybe_overdue_;
};

}  // namespace inorder::tables
