#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/state.hpp"
#include "tables/state.hpp"

namespace inorder::tables {

/// `inorder_steps`: settled verdicts and moves of watermarks, in the order that they happened.
class Steps {
 public:
  /// Returns whether to go on.
  using Visit = std::function<bool(const Settled&)>;

  Steps(db::Connection& db, State& state) : db_(db), state_(state) {}

  void load();

  /// The last step given out. None is given out twice.
  [[nodiscard]] Step last() const { return last_; }

  /// After a rollback to a savepoint that was made at this step.
  void rewind(Step step) { last_ = step; }

  /// Ignores `settled.step`, and returns the one that it was given.
  Step append(const Settled& settled);

  std::optional<Settled> find(Step step);
  Settled at(Step step);  ///< For one that must be there.
  std::vector<Settled> of_event(Ordinal ordinal);

  void each(Step after, const Visit& visit);
  void each_applied(Step after, std::optional<RuleId> rule, const Visit& visit);

  /// The steps with such a key or prerequisite, and perhaps a few more. It scans.
  void each_near(Step after, const KeyRange& keys, const Visit& visit);

  /// The steps that did something to their key, with only those fields that a `Mark` needs.
  void each_effect(Step after, const std::function<void(std::string_view key, const Mark&)>& visit);

  /// The stale verdicts that name an event. It scans the table.
  std::vector<Step> beaten_by(Ordinal holder);

  /// Leaves a key with no history. It scans the table.
  void clear_effects(std::string_view key);
  void clear_details(Ordinal ordinal);

  void remove(Step step);

  /// Removes up to `limit` of the oldest moves that batches made, none above `through`.
  std::int64_t remove_advances(Time before, Step through, std::size_t limit);

 private:
  void raise_floor();

  db::Connection& db_;
  State& state_;
  Step last_ = 0;
};

}  // namespace inorder::tables
