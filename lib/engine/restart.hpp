#pragma once

// Senders that count from the start again. Each count is a run of its sequence.
//
// A restart shows as conflicts on the first two numbers: conflicts of the number or, where ids are
// made from the counter, of the id. The new run is then parked, or else the key is reset by itself.

#include <optional>
#include <string>
#include <string_view>

#include "decide/decide.hpp"
#include "engine/engine.hpp"

namespace inorder::engine {

/// The first event of a new run that is parked. 0 if there is none, or a person has retried or
/// discarded either of the two conflicts that showed it.
Ordinal parked_run_from(storage::Storage& storage, std::string_view key);

/// A parked run, or else a stale snapshot since which every event has been stale.
std::optional<Restart> find_restart(storage::Storage& storage, std::string_view key);

/// The event with these numbers and this content in an earlier run, or 0.
Ordinal find_in_earlier_runs(Engine& engine, std::string_view key, Numbers numbers,
                             const Event& event);

/// The event's numbers, if it is in any sequence and has the same in each.
std::optional<Numbers> numbers_in(Engine& engine, const Event& event);

/// True if the event takes a free number of a sequence, and the one that first had its id belongs
/// to a run of that sequence which has ended.
bool reuses_retired_id(Engine& engine, const Event& event, Ordinal first_with_id);

/// True if the event that first had this one's id came from a backfill, which spells it otherwise.
/// In a sequence it never is, since other content may be all that shows a restart.
bool repeats_backfill(Engine& engine, const Event& event, Ordinal first_with_id);

/// Notes a rule's verdict that is stale or a conflict.
void watch_for_restart(Engine& engine, Ordinal ordinal, RuleId rule, const std::string& key,
                       const decide::Ruling& ruling);

/// Notes an event that is parked because its id came before with other content.
void watch_for_restart(Engine& engine, Ordinal ordinal, const Event& event);

/// Parks or follows the restarts that the conflicts noted since the last call have shown.
void act_on_restarts(Engine& engine);

/// Looks again at a conflict of ids after its sequence has begun a new run.
void reconsider_in_new_run(Engine& engine, Pending& pending);

}  // namespace inorder::engine
