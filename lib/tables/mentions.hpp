#pragma once

#include <functional>

#include "model/state.hpp"
#include "tables/steps.hpp"

namespace inorder::tables {

/// Finds the settled events with a key or prerequisite. `inorder_mentions` indexes the steps up to
/// `mentions_through`, and the rest are scanned. Only an app that erases as it goes pays for it.
class Mentions {
 public:
  Mentions(db::Connection& db, State& state, Steps& steps)
      : db_(db), state_(state), steps_(steps) {}

  /// Indexes up to `limit` more steps.
  void catch_up(std::size_t limit);

  /// An event may come more than once.
  void each(const KeyRange& keys, const std::function<void(Ordinal)>& visit);

  void remove(const Settled& step);

 private:
  db::Connection& db_;
  State& state_;
  Steps& steps_;
};

}  // namespace inorder::tables
