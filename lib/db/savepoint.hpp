#pragma once

#include <optional>
#include <span>
#include <vector>

#include "db/connection.hpp"

namespace inorder::db {

/// Resets the statements that the app left in the middle of a run, other than `spared`.
void reset_open_statements(sqlite3* handle, std::span<sqlite3_stmt* const> spared);

/// Fences one handler's writes. If neither `keep` nor `undo` is reached, the transaction is lost.
class Savepoint {
 public:
  explicit Savepoint(Connection& db);

  /// Call it when the handler has returned. Throws if the machine failed meanwhile, even if the
  /// handler caught that.
  void leave();

  /// True if it broke a foreign key that only the commit would check.
  [[nodiscard]] bool broke_foreign_key() const;

  void keep();
  void undo();

 private:
  Connection& db_;
  bool broken_before_;
  std::vector<sqlite3_stmt*> open_before_;  ///< A batch may ingest while it steps through a query.
};

}  // namespace inorder::db
