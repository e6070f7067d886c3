#pragma once

// Times that are ahead of the clock.

#include <chrono>

#include "engine/engine.hpp"

namespace inorder::engine {

/// Clocks differ a little, so a watermark counts as ahead only beyond this.
inline constexpr Duration usual_skew = std::chrono::minutes(1);

/// Notes a step that has moved a key of `latest`. Unless its event was itself delayed as `future`,
/// it overtakes those that still are.
void note_time(Engine& engine, const JournalEntry& step, bool was_ahead);

}  // namespace inorder::engine
