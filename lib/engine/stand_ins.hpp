#pragma once

// An erased event cannot be read again, but it had its keys and its place among the others. So a
// rebuild logs a stand-in for it, whose claims come from the old journal, and erases that in turn.

#include "engine/past.hpp"

namespace inorder::engine {

/// The ordinal of the erased event, or 0 if this is no stand-in.
Ordinal stands_in_for(const storage::Storage& old, const Event& event);

// These take the place of a rule's `read` and `handle`.
bool read_stand_in(storage::Storage& old, Ordinal ordinal, const Rule& rule, Claim& claim);
void run_stand_in(const Past& past, const Rule& rule, Transaction& tx);

/// Logs the stand-in for an erased event, and gives it to the rules that had the event.
void admit_stand_in(Engine& engine, storage::Storage& old, const storage::LogEntry& erased);

}  // namespace inorder::engine
