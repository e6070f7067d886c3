#include "db/guard.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstdlib>
#include <initializer_list>

#include "db/errors.hpp"
#include "inorder/result.hpp"

namespace inorder::db {
namespace {

constexpr int instructions_between_clocks = 1000;
/// Every statement passes a check at its second instruction, before it has written anything.
constexpr int instructions_to_first_check = 2;
/// A stop ends only a handler that seems to be stuck, so that a signal loses no ordinary write.
constexpr Duration patience_with_a_stop = std::chrono::seconds(1);

constexpr const char* harms_commit =
    "this PRAGMA could harm a commit; settings belong in Options::on_open";

bool is_ours(const char* name) {
  return name != nullptr && sqlite3_strnicmp(name, "inorder_", 8) == 0;
}

bool is_one_of(const char* name, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](auto each) { return sqlite3_stricmp(name, each) == 0; });
}

bool means_on(const char* value) {
  return is_one_of(value, {"on", "yes", "true"}) || std::strtol(value, nullptr, 10) != 0;
}

bool has_running_statement(sqlite3* handle) {
  sqlite3_stmt* each = sqlite3_next_stmt(handle, nullptr);
  while (each != nullptr && sqlite3_stmt_busy(each) == 0) each = sqlite3_next_stmt(handle, each);
  return each != nullptr;
}

}  // namespace

void Guard::install(sqlite3* handle) {
  handle_ = handle;
  sqlite3_set_authorizer(
      handle,
      [](void* guard, int action, const char* first, const char* second, const char* database,
         const char*) {
        try {
          return static_cast<Guard*>(guard)->authorize(action, first, second, database);
        } catch (const std::bad_alloc&) {
          return static_cast<Guard*>(guard)->refuse(nullptr);
        }
      },
      this);
  watch_closely();
}

void Guard::watch_every(int instructions) {
  period_ = instructions;
  sqlite3_progress_handler(
      handle_, instructions,
      [](void* guard) { return static_cast<Guard*>(guard)->must_stop() ? 1 : 0; }, this);
}

void Guard::watch_closely() { watch_every(instructions_to_first_check); }

void Guard::require_installed() {
  const bool is_the_apps = author_ == Author::app;
  const As as(*this, Author::library);
  was_asked_ = was_polled_ = false;
  const int status = sqlite3_exec(handle_, "SELECT 1", nullptr, nullptr, nullptr);
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  if (status != SQLITE_OK) throw Exception(error_of(handle_, status));  // A wrong key, say.
  if (!was_asked_) {
    throw Exception(Code::bad_call,
                    "on_open set an authorizer, and the store needs its own to keep handlers from "
                    "ending its transaction: remove sqlite3_set_authorizer");
  }
  if (!was_polled_ && is_the_apps) return;
  if (!was_polled_) {
    throw Exception(Code::bad_call,
                    "on_open set a progress handler, and the store needs its own: use "
                    "Options::handler_timeout or Options::stop for sqlite3_progress_handler");
  }
  watch_every(instructions_between_clocks);
}

/// After a rollback that a handler swallowed, its next write would commit by itself.
bool Guard::is_outside_transaction() const {
  return author_ == Author::handler && sqlite3_get_autocommit(handle_) != 0;
}

bool Guard::must_stop() {
  was_polled_ = true;
  if (author_ != Author::handler) return false;
  // SQLite also asks just after a statement has failed, and a yes would hide why it did.
  if (is_outside_transaction()) return has_running_statement(handle_);
  if (!time_limit) return false;
  instructions_ += period_;
  if (instructions_ < instructions_between_clocks) return false;
  instructions_ = 0;
  TimeLimit& limit = *time_limit;
  const auto now = std::chrono::steady_clock::now();
  if (!limit.began) limit.began = now;
  limit.passed = now - *limit.began > limit.length;
  if (!limit.stopped && now - *limit.began > patience_with_a_stop && *limit.stop) {
    const Result<bool> asked = attempt(*limit.stop);
    limit.stopped = !asked || asked.value();
  }
  return limit.passed || limit.stopped;
}

int Guard::refuse(const char* why) {
  refusal_ = why;
  return SQLITE_DENY;
}

int Guard::authorize(int action, const char* first, const char* second, const char* database) {
  was_asked_ = true;
  if (author_ == Author::library) {
    if (is_ours(first)) seen.buffered_tables |= buffered(first);
    return SQLITE_OK;
  }
  if (author_ == Author::setup) {
    seen.our_tables_in_setup |= action == SQLITE_READ && is_ours(first);
    return action == SQLITE_PRAGMA ? authorize_setting(first, second) : SQLITE_OK;
  }
  if (on_write && author_ == Author::handler &&
      (action == SQLITE_INSERT || action == SQLITE_UPDATE || action == SQLITE_DELETE)) {
    on_write(action, first);
  }
  switch (action) {
    case SQLITE_READ:
      seen.our_tables |= is_ours(first);
      return SQLITE_OK;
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
    case SQLITE_SAVEPOINT:
      seen.our_tables = seen.savepoints = true;
      seen.rollback_to |= is_one_of(first, {"ROLLBACK"});
      break;
    case SQLITE_UPDATE:  // Its second name is a column's.
      second = nullptr;
      break;
    default:
      break;
  }
  // VACUUM copies every table into a database that it has attached under such a name.
  const bool is_vacuum = database != nullptr && sqlite3_strnicmp(database, "vacuum_", 7) == 0;
  if (is_vacuum || (!is_ours(first) && !is_ours(second))) return SQLITE_OK;
  return refuse("names that start with inorder_ are the library's, and can only be read");
}

/// These two would change the file or lock it at once, so it is too late to look afterwards.
int Guard::authorize_setting(const char* name, const char* value) {
  if (value == nullptr) return SQLITE_OK;
  if (is_one_of(name, {"journal_mode"}) && !is_one_of(value, {"wal"})) {
    return refuse("PRAGMA journal_mode must be WAL, so that reads and writes run side by side");
  }
  if (is_one_of(name, {"locking_mode"}) && !is_one_of(value, {"normal"})) {
    return refuse("PRAGMA locking_mode must be NORMAL, since a store has several connections");
  }
  seen.settings.insert(boost::algorithm::to_lower_copy(std::string(name), std::locale::classic()));
  return SQLITE_OK;
}

int Guard::authorize_pragma(const char* name, const char* value) {
  if (is_one_of(name, {"wal_checkpoint"}) && author_ != Author::app) return refuse(harms_commit);
  if (value == nullptr || is_one_of(name, {"wal_checkpoint"})) return SQLITE_OK;
  if (is_one_of(name, {"journal_mode", "synchronous", "wal_autocheckpoint", "locking_mode",
                       "writable_schema", "secure_delete", "schema_version", "cache_spill"})) {
    return author_ == Author::migration ? SQLITE_IGNORE : refuse(harms_commit);
  }
  if (author_ != Author::handler) return SQLITE_OK;
  if (is_one_of(name, {"defer_foreign_keys"})) {
    // Turning it off would make SQLite forget the broken keys that it has counted.
    seen.deferred_keys |= means_on(value);
    return means_on(value) ? SQLITE_OK : SQLITE_IGNORE;
  }
  if (is_one_of(name, {"table_info", "table_xinfo", "table_list", "index_info", "index_xinfo",
                       "index_list", "foreign_key_list", "foreign_key_check", "integrity_check",
                       "quick_check", "user_version", "application_id", "optimize",
                       "incremental_vacuum"})) {
    return SQLITE_OK;
  }
  return refuse(harms_commit);
}

}  // namespace inorder::db
