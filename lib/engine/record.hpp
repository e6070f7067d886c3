#pragma once

#include <optional>
#include <string>

#include "decide/decide.hpp"
#include "engine/engine.hpp"

namespace inorder::engine {

/// Stores a verdict in place of `before`, moves the key if it has run, and wakes its waiters.
/// `place` sorts a pending event in its window or sequence.
void record(Engine& engine, Ordinal ordinal, RuleId rule, const Claim& claim,
            const decide::Ruling& ruling, const Held* before, std::string place = {});

/// Appends a step that has an effect on its key, and gives the key's new watermark, if it has one.
std::optional<Mark> append_effect(Engine& engine, Settled& step, const std::optional<Mark>& before);

/// Settles a pending verdict as discarded.
void discard(Engine& engine, const Held& held, std::string detail);

decide::Ruling settled_as(Verdict verdict);

/// The key and prerequisites that are stored with a pending verdict.
Claim stored_claim(Engine& engine, const Held& held);

}  // namespace inorder::engine
