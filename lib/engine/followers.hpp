#pragma once

#include "engine/past.hpp"

namespace inorder::engine {

/// These rules, made to read stand-ins, to run nothing that was discarded, and to run nothing
/// sooner than its retries let it. They must be used only inside a snapshot of the old store.
Rules following(const Past& past, const Rules& rules);

}  // namespace inorder::engine
