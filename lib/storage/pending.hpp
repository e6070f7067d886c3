#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/connection.hpp"
#include "model/state.hpp"
#include "storage/details.hpp"
#include "storage/gap_waiters.hpp"

namespace inorder::storage {

/// From the first three columns.
PendingRef read_ref(const db::Rows& row);

/// `inorder_pending_rows`, the pending verdicts, and `inorder_needs`, their prerequisites.
///
/// A waiter is listed under the first key that it lacks, and no other. So setting a key costs
/// nothing for the events that could not yet run anyway.
class PendingTable {
 public:
  /// It must not change the table.
  using Visit = std::function<void(const PendingRef&)>;

  PendingTable(db::Connection& db, State& state, Details& details);

  /// Call it as each transaction begins.
  void begin();
  /// Call it when the table may have changed other than through this.
  void forget();

  /// False if nothing is pending, which spares most questions.
  bool any();

  bool has_window();

  std::optional<Pending> find(Ordinal ordinal, RuleId rule);

  /// For one that a search has just found, and so must be there.
  Pending at(Ordinal ordinal, RuleId rule);

  std::vector<Pending> of_event(Ordinal ordinal);

  void insert(const Pending& pending);
  /// `before` is how it is stored.
  void replace(const Pending& before, const Pending& pending);
  /// For a change that leaves its key as it is.
  void replace(const Pending& pending) { replace(pending, pending); }
  void remove(const Pending& pending);

  void list_needs(Ordinal ordinal, RuleId rule, const std::vector<std::string>& keys);

  /// Its prerequisites from the one at this place on, for as long as `visit` returns true.
  void each_need(const Pending& pending, std::int64_t from,
                 const std::function<bool(std::int64_t need, std::string_view key)>& visit);

  /// Leaves it for the next run of due work in a process that has its rule.
  void mark_woken(Ordinal ordinal, RuleId rule);
  void mark_waiters_woken(RuleId rule);

  /// Those that wait for a key, unless for a version above the one that it has reached.
  void each_waiter(std::string_view key, const Version& reached, const Visit& visit);

  /// Of those, the ones whose handlers asked to wait. They are not found here again.
  void take_askers(std::string_view key, const Version& reached, const Visit& visit);

  /// Those with such a key or prerequisite, oldest first.
  void each_mentioning(const KeyRange& keys, const Visit& visit);

  /// Oldest first.
  void each_matching(std::optional<Ordinal> ordinal, std::optional<RuleId> rule,
                     std::optional<Reason> reason, const Visit& visit);

  /// The ordinals of the first `limit` events that have this prerequisite and wait.
  std::vector<Ordinal> waiting_for(std::string_view key, std::size_t limit);

  /// Those under a key with this reason, in order up to a place, while `visit` returns true.
  void each_placed(std::string_view key, Reason reason, std::string_view through,
                   const std::function<bool(const PendingRef&)>& visit);

  /// The first number of the first event from a place on, under a key and with this reason.
  std::optional<std::int64_t> least_number(std::string_view key, Reason reason,
                                           std::string_view from);

  bool has_place(std::string_view key, Reason reason, std::string_view place);

  /// True if an event is pending under a key with a number in this range.
  bool has_number(std::string_view key, std::int64_t first, std::int64_t last);

  /// Of the events that wait at a gap in a sequence, the one with the least number.
  std::optional<GapWaiter> lowest_waiter(std::string_view key);

  /// False if no event is overdue, ahead of the clock, or in a window that waits for a retry.
  bool any_watching();

  /// True if an event above this place has waited out its time-out at a gap.
  bool has_overdue(std::string_view key, std::string_view above);

  /// True if an event below this place in a window is being retried.
  bool has_retry_below(std::string_view key, std::string_view place);

  /// The lowest event of a window in which events waited for a retry, if none is below it now.
  std::optional<PendingRef> next_in_stalled_window(std::string_view key);

  /// Marks as overtaken the events under a key whose time is still ahead of the clock.
  void overtake(std::string_view key, Time now);

 private:
  bool any_written();
  void remove_row(const Pending& pending);
  void write(const Pending& pending);
  template <class Act>
  void each_new_waiter(std::string_view key, const Version& reached, const Act& act);

  db::Connection& db_;
  State& state_;
  Details& details_;
  // Of the rows in the table.
  std::optional<bool> maybe_any_;
  std::optional<bool> maybe_asking_;
  std::optional<bool> maybe_watching_;

  NewWaiters unwritten_;
  GapWaiters at_gaps_{db_, unwritten_};
};

}  // namespace inorder::storage
