#pragma once

#include "engine/engine.hpp"

namespace inorder::engine {

/// Logs an event unless it is a redelivery, and offers it to the rules unless it is a conflict or
/// past a limit.
Admission admit(Engine& engine, const Event& event);

/// The same, but a known id alone makes it a redelivery.
Admission admit_unless_known(Engine& engine, const Event& event);

/// Logs what could not be made into an event, unless it came before. `likely_type` is not stored:
/// it says which rules to ask for the keys of input that has no type.
Admission admit_unreadable(Engine& engine, const Event& input, std::string why,
                           std::uint64_t digest, std::string_view likely_type = {});

/// For a logged event whose id came before. No rule is asked about it, but it keeps its keys, for
/// `erase`, and its numbers, so that a rebuild can see a restart in it after that.
void park_conflict(Engine& engine, const Event& event, Ordinal ordinal, Ordinal first_with_id);

/// Logs an event under a fingerprint, with no look for an earlier one, and records no verdict.
Admission append(Engine& engine, const Event& event,
                 std::optional<storage::Fingerprint> fingerprint);

}  // namespace inorder::engine
