#pragma once

#include <cstdint>

#include "db/connection.hpp"
#include "inorder/report.hpp"

namespace inorder::tables {

/// The one row of `inorder_state`, whose comments explain each field. Change them, then `save`.
class State {
 public:
  explicit State(db::Connection& db) : db_(db) {}

  void load();
  void save();

  /// Only while the log is empty.
  void reseed(std::int64_t other);

  std::int64_t seed = 0;
  Ordinal ids_through = 0;
  Step marks_through = 0;
  Step mentions_through = 0;
  Step step_floor = 0;
  std::int64_t resets = 0;
  std::int64_t erasures = 0;
  std::int64_t pruned = 0;
  Ordinal forgotten_through = 0;
  Ordinal prune_cursor = 0;
  Time pruned_at{};

 private:
  db::Connection& db_;
};

}  // namespace inorder::tables
