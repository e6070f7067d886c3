#pragma once

#include "db/connection.hpp"
#include "inorder/event.hpp"

namespace inorder::storage {

/// `inorder_backfills`.
class Backfills {
 public:
  explicit Backfills(db::Connection& db) : db_(db) {}

  /// For the last event in the log.
  void add(Ordinal ordinal);
  bool has(Ordinal ordinal);
  /// For a store that has been given all the events of another.
  void copy_from(db::Connection& other);

 private:
  db::Connection& db_;
};

}  // namespace inorder::storage
