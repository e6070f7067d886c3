#pragma once

// What a rebuild asks of the store that it follows.

#include <optional>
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

/// True if the rule has, or once had, the name of this one of the old store's.
bool goes_on_from(const Rule& rule, storage::Storage& old, RuleId old_rule);

/// The rule of this process that goes on from one of the old store's. Null if there is none.
const BoundRule* successor_of(Engine& engine, storage::Storage& old, RuleId rule);

/// If either event has been erased: how their tie under this rule ended in the old store. Unless
/// its reason is `tie`, they were alike.
std::optional<decide::Contest> erased_tie(const Past& past, const Rule& rule, Ordinal earlier,
                                          Ordinal later);

/// An event's steps in the old store under one rule: what its handler advanced, and its verdict.
std::vector<JournalEntry> old_steps(storage::Storage& old, Ordinal ordinal, const Rule& rule);

/// The reason that a verdict was pending for when it was next retried, after the present entry.
Reason next_retried_for(const Past& past, const JournalEntry& verdict);

}  // namespace inorder::engine
