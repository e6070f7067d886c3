#pragma once

// An erased event cannot be read again, but it had its keys and its place among the others. So a
// rebuild logs a stand-in for it, whose claims come from the old journal, and erases that in turn.

#include <vector>

#include "engine/engine.hpp"
#include "storage/steps_ahead.hpp"
#include "storage/timeline.hpp"

namespace inorder::engine {

/// The store that a rebuild follows, as its handlers need it.
struct Past {
  storage::Storage& old;
  std::vector<storage::Retry> retries{};  ///< In order.
  mutable storage::StepsAhead steps{old.journal};
  std::int64_t entry = 0;  ///< The last entry that the rebuild has come to.
};

/// These rules, made to read stand-ins, to run nothing that was discarded, and to run nothing
/// sooner than its retries let it. They must be used only inside a snapshot of the old store.
Rules following(const Past& past, const Rules& rules);

/// The rule of this process that goes on from one of the old store's. Null if there is none.
const BoundRule* successor_of(Engine& engine, storage::Storage& old, RuleId rule);

/// If either event has been erased: how their tie under this rule ended in the old store. Unless
/// its reason is `tie`, they were alike.
std::optional<decide::Contest> erased_tie(const Past& past, const Rule& rule, Ordinal earlier,
                                          Ordinal later);

/// Logs the stand-in for an erased event, and gives it to the rules that had the event.
void admit_stand_in(Engine& engine, storage::Storage& old, const storage::LogEntry& erased);

}  // namespace inorder::engine
