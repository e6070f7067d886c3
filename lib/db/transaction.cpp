#include "db/transaction.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "db/gathering_vfs.hpp"
#include "db/settings.hpp"
#include "db/wal.hpp"

namespace inorder::db {
namespace {

template <class Visit>
void each_open_statement(Connection& db, const Visit& visit) {
  if (!db.was_lent()) return;
  for (sqlite3_stmt* each = nullptr; (each = sqlite3_next_stmt(db.handle(), each)) != nullptr;) {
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

Scope::Scope(Connection& db, Access access) : db_(db), access_(access) {
  // A rollback that itself ran out of memory leaves its transaction open.
  if (db_.in_transaction()) db_.run("ROLLBACK");
  db_.forget_fault();
  db_.set_spilling();
  db_.guard().seen.deferred_keys = false;
  if (access == Access::read) {
    db_.run("BEGIN");
  } else {
    begin_write();
  }
}

// See `wal.hpp` for why no checkpoint may be under way when a write starts the WAL again. One that
// is may be waiting for the write lock, so we let go of that while we wait.
void Scope::begin_write() {
  for (int tries = 0;; ++tries) {
    db_.run("BEGIN IMMEDIATE");
    if (!next_write_restarts_wal(db_)) return;
    blocks_checkpoints_ = try_lock(db_, WalLock::checkpoint);
    if (blocks_checkpoints_) return;
    db_.run("ROLLBACK");
    if (!db_.wait_for_lock(tries)) db_.check(SQLITE_BUSY);
  }
}

// A WAL with pages beyond the file's end could never be checkpointed on a full disk, and then not
// even pruning could write. A checkpoint under way may be waiting for us, so we cannot wait for it.
void Scope::make_room() {
  if (!db_.has_wal || !has_grown(db_)) return;
  blocks_checkpoints_ = blocks_checkpoints_ || try_lock(db_, WalLock::checkpoint);
  if (blocks_checkpoints_) grow_file(db_);
}

Scope::~Scope() { end(); }

void Scope::end() {
  each_open_statement(db_, sqlite3_reset);
  // A second try gets past a failure of the first to allocate, and so frees the lock.
  for (int tries = 0; tries < 2 && db_.in_transaction(); ++tries) {
    (void)attempt([&] { db_.run("ROLLBACK"); });
  }
  if (std::exchange(blocks_checkpoints_, false)) unlock(db_, WalLock::checkpoint);
}

void Scope::commit() {
  db_.rethrow_fault();
  each_open_statement(db_, sqlite3_reset);
  if (access_ == Access::read) {
    // A rollback would call the app's hook. But SQLite refuses to commit once it has met damage,
    // and a read may have been looking for that.
    (void)attempt([&] { db_.run("COMMIT"); });
  } else {
    db_.require_in_place();
    make_room();
    const Gathering gathering(db_.handle());
    db_.run("COMMIT");
  }
  end();
}

BulkWork::BulkWork(Connection& db, Kind kind) : db_(db), foreign_keys_(enforces_foreign_keys(db)) {
  db_.allow_spilling(kind != Kind::migrations_that_undo);
  enforce_foreign_keys(db_, false);
  sqlite3_db_config(db_.handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, -1, &triggers_);
  if (kind == Kind::our_copies)
    sqlite3_db_config(db_.handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
}

BulkWork::~BulkWork() {
  sqlite3_db_config(db_.handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, triggers_, nullptr);
  enforce_foreign_keys(db_, foreign_keys_);
  db_.allow_spilling(false);
}

Savepoint::Savepoint(Connection& db, bool is_real)
    : db_(db),
      is_real_(is_real),
      broken_before_(has_broken_foreign_key(db.handle())),
      deferred_before_(db.guard().seen.deferred_keys) {
  each_open_statement(db_, [&](sqlite3_stmt* open) { open_before_.push_back(open); });
  if (is_real_) db_.run("SAVEPOINT inorder_handler");
}

void Savepoint::leave() {
  each_open_statement(db_, [&](sqlite3_stmt* open) {
    if (std::ranges::find(open_before_, open) == open_before_.end()) sqlite3_reset(open);
  });
}

bool Savepoint::broke_foreign_key() const {
  return !broken_before_ && has_broken_foreign_key(db_.handle());
}

void Savepoint::keep() {
  if (is_real_) db_.run("RELEASE inorder_handler");
  bool& deferred = db_.guard().seen.deferred_keys;
  // Turning it off forgets what it has counted, so with a broken key it stays on until the commit.
  if (deferred && !deferred_before_ && !has_broken_foreign_key(db_.handle())) {
    db_.script("PRAGMA defer_foreign_keys = OFF");
    deferred = false;
  }
}

void Savepoint::undo() {
  if (is_real_) db_.run("ROLLBACK TO inorder_handler");
  keep();
}

}  // namespace inorder::db
