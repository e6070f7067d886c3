#pragma once

#include <cstdint>

#include "engine/engine.hpp"

namespace inorder::engine {

/// Blanks the events with such a key or prerequisite, and discards what is pending of them.
/// Returns how many were not blank yet.
std::int64_t erase(Engine& engine, const KeyRange& keys);

/// Does so for the keys and events that tombstones have named since the last call.
void erase_for_tombstones(Engine& engine);

}  // namespace inorder::engine
