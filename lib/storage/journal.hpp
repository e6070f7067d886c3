#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include <span>
#include <utility>
#include "db/connection.hpp"
#include "db/insert_buffer.hpp"
#include "model/state.hpp"
#include "storage/details.hpp"
#include "storage/journal_index.hpp"
#include "storage/state.hpp"

namespace inorder::storage {

/// `inorder_journal`: settled verdicts and moves of watermarks, in the order that they happened.
class Journal {
 public:
  /// Returns whether to go on.
  using Visit = std::function<bool(const JournalEntry&)>;

  Journal(db::Connection& db, State& state, Details& details)
      : index(db, state, *this),
        db_(db),
        state_(state),
        details_(details),
        buffer_(db, "inorder_journal", 19) {}

  void load();
  /// The last step given out. None is given out twice.
  [[nodiscard]] Step last() const { return last_; }
  /// After a rollback to a savepoint that was made at this step.
  void rewind(Step step);

  /// Returns the next step, for the log's row of a new event. If that step turns out to be the
  /// event's, it needs no entry in the index by ordinal.
  Step expect(Ordinal ordinal) {
    expected_ = {ordinal, last_ + 1};
    return last_ + 1;
  }

  /// Ignores `entry.step`, and returns the one that it was given.
  Step append(const JournalEntry& entry);

  std::optional<JournalEntry> find(Step step);
  JournalEntry at(Step step);
  /// The last step below this one that moved a watermark without deleting it. It scans.
  std::optional<JournalEntry> move_before(Step step);  ///< For one that must be there.
  std::vector<JournalEntry> of_event(Ordinal ordinal) { return of_events(ordinal, ordinal); }
  /// By ordinal, and then by step.
  std::vector<JournalEntry> of_events(Ordinal first, Ordinal last);
  void each(Step after, const Visit& visit);
  void each_applied(Step after, std::optional<RuleId> rule, const Visit& visit);
  /// The entries with such a key or prerequisite, in order. For more than one key, it scans. For
  /// one key, `visit` may change the journal.
  void each_mentioning(const KeyRange& keys, const Visit& visit);
  /// The steps that have this as their own key, in order.
  std::vector<Step> steps_under(std::string_view key);
  /// Oldest first.
  std::vector<JournalEntry> newest_ties(std::size_t limit);
  /// The steps that did something to their key, with only the fields that a watermark needs.
  void each_effect(Step after,
                   const std::function<void(std::string_view key, const StoredWatermark&)>& visit);

  /// Leaves a key with no history, given its last step. Returns the events that were in it.
  std::vector<Ordinal> clear_history(std::string_view key, Step head);
  void clear_needs(Step step);
  void clear_details(Ordinal ordinal);
  void remove(std::span<const JournalEntry> entries);
  void remove(const JournalEntry& entry) { remove({&entry, 1}); }
  /// Removes up to `limit` of the oldest moves that batches made, none above `through`. Those of
  /// seeds stay as long as their keys, which expire by them.
  std::int64_t remove_advances(Time before, Step through, std::size_t limit);

  JournalIndex index;

 private:
  db::Connection& db_;
  State& state_;
  Details& details_;
  db::InsertBuffer buffer_;
  Step last_ = 0;
  std::pair<Ordinal, Step> expected_{};
};

}  // namespace inorder::storage
