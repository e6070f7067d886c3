#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "storage/journal.hpp"

namespace inorder::storage {

/// `Journal::of_event` for a walk up the log, which reads the steps of many events at once. So
/// those of the events ahead must not change meanwhile.
class StepsAhead {
 public:
  explicit StepsAhead(Journal& journal) : journal_(journal) {}

  /// Valid until the next call.
  std::span<const JournalEntry> of_event(Ordinal ordinal) {
    if (ordinal < first_) return earlier_ = journal_.of_event(ordinal);
    if (ordinal - first_ >= events_at_once) {
      steps_ = journal_.of_events(ordinal, ordinal + events_at_once - 1);
      first_ = ordinal;
    }
    return std::ranges::equal_range(steps_, ordinal, {}, &JournalEntry::ordinal);
  }

  void forget() { first_ = -events_at_once; }

 private:
  static constexpr Ordinal events_at_once = 64;

  Journal& journal_;
  Ordinal first_ = -events_at_once;
  std::vector<JournalEntry> steps_;
  std::vector<JournalEntry> earlier_;
};

}  // namespace inorder::storage
