#pragma once

#include <string_view>

#include "engine/engine.hpp"

namespace inorder::engine {

/// Queues a pending verdict, or marks it for a process that has its rule.
void wake(Engine& engine, const tables::HeldRef& ref, Cause cause);

/// Wakes what waited for a key that has just moved. `was_set` is whether it had a watermark.
void wake_waiters(Engine& engine, std::string_view key, const Mark& mark, bool was_set);

/// Wakes all that a window holds up to and with this event, in order.
void release_window(Engine& engine, const Held& last);

}  // namespace inorder::engine
