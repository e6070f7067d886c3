#include "db/savepoint.hpp"

#include <sqlite3.h>

#include <algorithm>

namespace inorder::db {
namespace {

template <class Visit>
void each_open_statement(sqlite3* handle, const Visit& visit) {
  for (sqlite3_stmt* each = nullptr; (each = sqlite3_next_stmt(handle, each)) != nullptr;) {
    // One without text belongs to a BLOB handle, such as a full-text index keeps open.
    if (sqlite3_stmt_busy(each) != 0 && sqlite3_sql(each) != nullptr) visit(each);
  }
}

bool has_broken_foreign_key(sqlite3* handle) {
  int broken = 0;
  int unused = 0;
  sqlite3_db_status(handle, SQLITE_DBSTATUS_DEFERRED_FKS, &broken, &unused, 0);
  return broken != 0;
}

}  // namespace

void reset_open_statements(sqlite3* handle, std::span<sqlite3_stmt* const> spared) {
  each_open_statement(handle, [&](sqlite3_stmt* open) {
    if (std::ranges::find(spared, open) == spared.end()) sqlite3_reset(open);
  });
}

Savepoint::Savepoint(Connection& db)
    : db_(db), broken_before_(has_broken_foreign_key(db.handle())) {
  if (db_.was_lent()) {
    each_open_statement(db_.handle(), [&](sqlite3_stmt* open) { open_before_.push_back(open); });
  }
  db_.run("SAVEPOINT inorder_handler");
}

void Savepoint::leave() {
  db_.rethrow_fault();
  if (db_.was_lent()) reset_open_statements(db_.handle(), open_before_);
}

bool Savepoint::broke_foreign_key() const {
  return !broken_before_ && has_broken_foreign_key(db_.handle());
}

void Savepoint::keep() { db_.run("RELEASE inorder_handler"); }

void Savepoint::undo() {
  db_.run("ROLLBACK TO inorder_handler");
  keep();
}

}  // namespace inorder::db
