#pragma once

#include <optional>
#include <span>
#include <string>

#include "decide/decide.hpp"
#include "engine/engine.hpp"
#include "engine/handler.hpp"

namespace inorder::engine {

/// Stores a verdict in place of `before`, moves the key if it has run, and queues all that follows.
/// `moves` are the other keys that its handler advanced.
void record(Engine& engine, Ordinal ordinal, RuleId rule, const Claim& claim,
            const decide::Ruling& ruling, const Pending* before, std::span<const Move> moves = {});

/// Appends a step that has an effect on its key, and gives the key's new watermark, if it has one.
std::optional<StoredWatermark> append_effect(Engine& engine, JournalEntry& step,
                                             const std::optional<StoredWatermark>& before);

/// Settles a pending verdict as discarded.
void discard(Engine& engine, const Pending& pending, std::string detail);

decide::Ruling settled_as(Verdict verdict);
/// The ruling that discards what stood so.
decide::Ruling given_up(const Standing& pending, std::string detail);

/// The key and prerequisites that are stored with a pending verdict.
Claim stored_claim(Engine& engine, const Pending& pending);

}  // namespace inorder::engine
