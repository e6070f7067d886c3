#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/crash_marker.hpp"
#include "engine/timekeeper.hpp"
#include "model/state.hpp"

namespace inorder::engine {

/// What handlers ask to have erased or forgotten. It counts only if they succeed.
struct Requests {
  std::vector<KeyRange> keys_to_erase{};
  std::vector<KeyRange> keys_to_forget{};
  std::vector<Ordinal> events_to_erase{};
};

/// What one write keeps for its clock, its handlers and its erasures.
struct WriteState {
  Timekeeper time{};
  CrashMarker* crash_marker = nullptr;  ///< Null for a store in memory, or one with no handlers.
  bool holds_deadlines = false;
  bool more_due = false;  ///< It has left work that is due by the clock.

  Requests requests{};  ///< Of the handlers that have succeeded, until they are carried out.
  std::set<std::string> notices{};
};

}  // namespace inorder::engine
