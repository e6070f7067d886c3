#include "db/buffer.hpp"

#include <sqlite3.h>

#include <cassert>

#include <new>
#include "db/connection.hpp"

namespace inorder::db {

Tables buffered(const char* table) {
  Tables bit = 1;
  for (const char* name : {"inorder_log", "inorder_journal", "inorder_pending_rows"}) {
    if (table != nullptr && sqlite3_stricmp(table, name) == 0) return bit;
    bit = static_cast<Tables>(bit << 1);
  }
  return 0;
}

Buffer::Buffer(Connection& db, const char* table) : db_(db), table_(buffered(table)) {
  assert(table_ != 0);
  db.buffers_.push_back(this);
}

Buffer::~Buffer() { std::erase(db_.buffers_, this); }

void Buffer::write() {
  if (!has_unwritten()) return;
  db_.require_transaction();
  // A handler may be about to ask for the rowid of its own insert.
  const sqlite3_int64 apps_rowid = sqlite3_last_insert_rowid(db_.handle());
  try {
    write_rows();
  } catch (const std::bad_alloc&) {
    db_.check(SQLITE_NOMEM);  // Some rows are written, so the write is lost even if this is caught.
  }
  sqlite3_set_last_insert_rowid(db_.handle(), apps_rowid);
}

}  // namespace inorder::db
