#pragma once

#include <vector>

#include "../command.hpp"
#include "../event_log.hpp"
#include "inorder/store.hpp"
#include "settings.hpp"

namespace inorder::cli::serve {

Argument session_argument();

/// Gives each source that has no client id the one that the store keeps for it. A broker gives a
/// session to whoever has its id, so this refuses if the store is a copy of the one that had it,
/// unless `--session` says what to do.
void claim_sessions(const Call& call, Store& store, EventLog& log,
                    std::vector<MqttSettings>& sources);

}  // namespace inorder::cli::serve
