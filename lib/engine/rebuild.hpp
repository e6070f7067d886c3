#pragma once

// Takes a store through what another has been through: its events, each at its own time and under
// its own ordinal, and between them the entries of its timeline. The engine decides as it always
// does, but the clock ends no wait: each ends where the timeline says that it did. Only where that
// cannot say, for a rule whose waits have changed and before format 2, do the deadlines decide.

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/engine.hpp"
#include "engine/past.hpp"
#include "storage/timeline.hpp"

namespace inorder::engine {

/// How far a rebuild has come. A write works on a copy, since it may begin again.
struct RebuildPlace {
  Ordinal ordinal = 0;     ///< Of the last event taken.
  std::int64_t entry = 0;  ///< The number of the last entry taken.
  Time at{};
  bool in_format_1 = false;
  std::int64_t events = 0;
  std::int64_t left_out = 0;  ///< Logged, but erased, discarded as a whole or now a duplicate.
  bool done = false;
};

/// Use it inside a snapshot of the old store, with rules from `following`. The stores must have the
/// same seed, and the same events as far as the new one has any.
class Rebuild {
 public:
  explicit Rebuild(Past& past) : past_(past), old_(past.old), timeline_(old_.db) {}

  /// Where the old store's history passes the end of this one's.
  RebuildPlace start(Engine& engine);

  /// Takes about `limit` more events and entries. At the end it also takes over the positions, the
  /// readers and the record of actions.
  void go_on(Engine& engine, RebuildPlace& place, std::size_t limit);

 private:
  void take_event(Engine& engine, RebuildPlace& place, const storage::LogEntry& event);
  bool comes_before(Engine& engine, const storage::TimelineEntry& entry,
                    const storage::LogEntry& event);
  /// Takes the entry and those that are part of its action, and returns the one after them.
  std::optional<storage::TimelineEntry> take_action(Engine& engine, RebuildPlace& place,
                                                    storage::TimelineEntry first);
  void move_clock(Engine& engine, RebuildPlace& place, Time to);
  void end_by_clock(Engine& engine, const RebuildPlace& place, Time through);
  bool has_changed(const BoundRule& rule, storage::Storage& ours);
  Step same_place(Engine& engine, Step read);
  void take_starts_of_waits(Engine& engine);
  void finish(Engine& engine);

  Past& past_;
  storage::Storage& old_;
  storage::Timeline timeline_;
  std::vector<Ordinal> stand_ins_;
};

}  // namespace inorder::engine
