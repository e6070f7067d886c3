#pragma once

#include <vector>

#include <span>
#include "engine/age.hpp"
#include "engine/engine.hpp"
#include "inorder/store.hpp"

namespace inorder::engine {

/// Takes steps out of the journal, and keeps the rest of their keys' histories usable.
void remove_steps(storage::Storage& storage, std::span<const JournalEntry> steps);

/// Removes the old events that nothing needs, within one write.
class Pruner {
 public:
  /// A dry run rolls each write back, so it must take keys that would have expired as gone.
  Pruner(Engine& engine, const Retention& ages, const Calendar& calendar, Pruned& pruned,
         bool is_dry_run);

  /// Looks at up to `limit` events above `cursor`, and moves that. True once it has come to events
  /// that are too young.
  bool prune_events(Ordinal& cursor, std::size_t limit);
  /// Removes these events whatever their age, unless they are needed.
  void prune_now(std::vector<Ordinal> ordinals);
  /// Likewise for the ids of events that were pruned before.
  bool forget_ids(Ordinal& cursor, std::size_t limit);
  /// Removes actions, moves by batches and skipped ranges as old as this event. True if that was
  /// all.
  bool prune_the_rest(Ordinal old_event, std::size_t limit);

 private:
  storage::Received dated(const storage::Received& event);
  std::int64_t Kept::* why_needed(const JournalEntry& step);
  void prune(const storage::Received& event, std::span<const JournalEntry> steps);
  void keep_id(const storage::LogEntry& entry, std::span<const JournalEntry> steps);
  void remove_doomed_steps();
  void remove_doomed();
  void prune_ranges(Time before);

  Engine& engine_;
  storage::Storage& storage_;
  const Retention& ages_;
  const Calendar& calendar_;
  Pruned& pruned_;
  bool is_dry_run_;
  Step read_through_;
  Ordinal undated_from_ = 0;
  storage::Received next_dated_;  ///< The first event after that with a true time.
  std::vector<Ordinal> doomed_;
  std::size_t without_steps_ = 0;  ///< How many of those have lost their steps and left their ids.
  std::vector<JournalEntry> doomed_steps_;  ///< Of the others, in the same order.
};

}  // namespace inorder::engine
