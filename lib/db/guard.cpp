#include "db/guard.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <initializer_list>

namespace inorder::db {
namespace {

bool is_ours(const char* name) {
  return name != nullptr && sqlite3_strnicmp(name, "inorder_", 8) == 0;
}

bool is_one_of(const char* name, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](auto each) { return sqlite3_stricmp(name, each) == 0; });
}

}  // namespace

void Guard::install(sqlite3* handle) {
  sqlite3_set_authorizer(
      handle,
      [](void* guard, int action, const char* first, const char* second, const char*, const char*) {
        return static_cast<Guard*>(guard)->authorize(action, first, second);
      },
      this);
  // After a rollback that a handler swallowed, its next write would otherwise commit by itself.
  sqlite3_commit_hook(
      handle,
      [](void* guard) {
        const Author author = static_cast<Guard*>(guard)->author_;
        return author == Author::library || author == Author::app ? 0 : 1;
      },
      this);
  sqlite3_rollback_hook(
      handle, [](void* guard) { static_cast<Guard*>(guard)->set_lost_writes(true); }, this);
}

int Guard::refuse(const char* why) {
  refusal_ = why;
  return SQLITE_DENY;
}

int Guard::authorize(int action, const char* first, const char* second) {
  if (author_ == Author::library) return SQLITE_OK;
  if (action == SQLITE_SAVEPOINT && is_one_of(first, {"ROLLBACK"})) app_undoes_ = true;
  switch (action) {
    case SQLITE_READ:
    case SQLITE_SELECT:
    case SQLITE_FUNCTION:
    case SQLITE_ANALYZE:
    case SQLITE_REINDEX:
      return SQLITE_OK;
    case SQLITE_TRANSACTION:
      if (author_ == Author::app) return SQLITE_OK;
      // Schema files are often wrapped in BEGIN and COMMIT, and each step is a transaction anyway.
      if (author_ == Author::migration && !is_one_of(first, {"ROLLBACK"})) return SQLITE_IGNORE;
      return refuse(
          "the store begins and ends the transaction, so leave out BEGIN, COMMIT and ROLLBACK");
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
      if (author_ == Author::app) return SQLITE_OK;
      return refuse("a commit is atomic in one file only, so ATTACH is not allowed here");
    case SQLITE_PRAGMA:
      return authorize_pragma(first, second);
    case SQLITE_UPDATE:  // Its second name is a column's.
      second = nullptr;
      [[fallthrough]];
    default:
      if (!is_ours(first) && !is_ours(second)) return SQLITE_OK;
      return refuse("names that start with inorder_ are the library's, and can only be read");
  }
}

int Guard::authorize_pragma(const char* name, const char* value) {
  constexpr const char* why =
      "this PRAGMA could harm a commit; settings belong in Options::on_open";
  if (is_one_of(name, {"wal_checkpoint"})) return refuse(why);
  if (value == nullptr) return SQLITE_OK;
  if (is_one_of(name, {"journal_mode", "synchronous", "wal_autocheckpoint", "locking_mode",
                       "writable_schema", "secure_delete", "schema_version"})) {
    return author_ == Author::migration ? SQLITE_IGNORE : refuse(why);
  }
  if (author_ != Author::handler ||
      is_one_of(name, {"table_info", "table_xinfo", "table_list", "index_info", "index_xinfo",
                       "index_list", "foreign_key_list", "foreign_key_check", "integrity_check",
                       "quick_check", "defer_foreign_keys", "user_version", "application_id",
                       "optimize", "incremental_vacuum"})) {
    return SQLITE_OK;
  }
  return refuse(why);
}

}  // namespace inorder::db
