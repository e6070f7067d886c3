#pragma once

#include "engine/rulebook.hpp"

namespace inorder::engine {

/// Throws `Code::bad_rules` if ids are now made in another way, so that an event which one of these
/// rules has had would be new if it came again. It reads the log only if the way has another name.
void require_same_ids(storage::Storage& storage, const Rulebook& rules);

}  // namespace inorder::engine
