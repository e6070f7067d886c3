#pragma once

#include <optional>

#include "engine/facts.hpp"

namespace inorder::engine {

/// Asks each rule that lists the event's type, as declared. `flags` is what it is let off.
void offer(Engine& engine, const Event& event, Ordinal ordinal, Time received_at, Flags flags);

/// Reads an event as `offer` would have, for a rule that is asked on its own.
Reading read_alone(Engine& engine, const Subject& subject);

/// Empties the queue, and then erases what tombstones have asked for.
void drain(Engine& engine);

/// Works off what is woken or past its deadline, by deadline and then ordinal.
void run_due(Engine& engine);

/// Runs all that the windows of this process's rules hold.
void close_windows(Engine& engine);

/// When `run_due` next has work.
std::optional<Time> next_due(tables::Tables& tables, const Rulebook& rules, Time now);

}  // namespace inorder::engine
