#include "db/connection.hpp"

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include <thread>

#include "db/errors.hpp"
#include "db/gathering_vfs.hpp"
#include "db/settings.hpp"
#include "db/wal.hpp"

namespace inorder::db {
namespace {

constexpr std::size_t most_app_statements = 4096;

std::unique_ptr<SQLite::Database> open_database(const std::filesystem::path& file,
                                                const Options& options, Access access) {
  int flags = access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  if (access != Access::app) flags |= SQLITE_OPEN_NOMUTEX;
  if (in_memory(options) && access != Access::read) flags |= SQLITE_OPEN_CREATE;
  if (!in_memory(options)) os::require_file(file);
  if (!options.vfs.empty()) find_vfs(options.vfs);
  const std::string vfs = access == Access::write ? vfs_for_writing(options.vfs) : options.vfs;
  try {
    // An absolute name is never taken for a `file:` URI.
    const std::string name = os::utf8(in_memory(options) ? file : std::filesystem::absolute(file));
    return std::make_unique<SQLite::Database>(name, flags, 0, vfs);
  } catch (const SQLite::Exception&) {
    const Error error = current_error();
    throw Exception(error.code, os::utf8(file) + ": " + error.message);
  }
}

}  // namespace

Connection::Connection(const std::filesystem::path& file, const Options& options, Access access)
    : guard_(access == Access::app ? Author::app : Author::handler),
      busy_timeout_(options.busy_timeout),
      database_(open_database(file, options, access)),
      handle_(database_->getHandle()),
      // Some versions of SQLite give no name for a store in memory.
      file_(in_memory(options) ? database_->getFilename() : sqlite3_db_filename(handle_, "main")),
      path_(os::path_of(file_)),
      wal_path_(os::path_of(file_ + "-wal")),
      file_id_(in_memory(options) ? std::nullopt : os::id_of(path_)) {
  // SQLite quietly opens such a file for reading only, and a read would make a WAL like it.
  if (access != Access::read && sqlite3_db_readonly(handle_, "main") != 0) {
    throw Exception(Code::read_only, file_ + " is read-only");
  }
  const auto poll = [](void* self, int attempt) {
    return static_cast<Connection*>(self)->wait_for_lock(attempt) ? 1 : 0;
  };
  sqlite3_busy_handler(handle_, poll, this);
  guard_.install(handle_);
  set_up(*this, *database_, options, access);
}

Connection::~Connection() = default;

bool Connection::wait_for_lock(int attempt) {
  // SQLite's own handler backs off to 100 ms, and so starves beside a busy writer.
  const auto now = std::chrono::steady_clock::now();
  if (attempt == 0) waiting_since_ = now;
  if (now - waiting_since_ >= busy_timeout_) return false;
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return true;
}

void Connection::fail(int status, Author author) {
  if (status == SQLITE_AUTH && guard_.refusal() == nullptr) status = SQLITE_NOMEM;
  if (status == SQLITE_NOMEM) fault_ = Error{Code::no_memory, "out of memory"};
  Error error = error_of(handle_, status);
  if (status == SQLITE_AUTH) error.message += std::string(": ") + guard_.refusal();
  // We hold this file's lock and have written it, so these are about some other database.
  const bool is_elsewhere =
      author != Author::library && (error.code == Code::busy || error.code == Code::read_only);
  if (is_elsewhere) error = {Code::sql, sqlite3_errmsg(handle_)};
  if (!fault_ && is_environmental(error.code)) fault_ = error;
  throw Exception(error);
}

const std::optional<Error>& Connection::fault() {
  if (fault_ || !was_lent_) return fault_;
  // The app may have caught an error of a statement of its own.
  const int status = sqlite3_extended_errcode(handle_);
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) {
    const Result<> latest = attempt([&] { check(status, Author::handler); });
    if (latest.error().code == Code::no_memory) fault_ = latest.error();
  }
  return fault_;
}

void Connection::rethrow_fault() {
  if (fault()) throw Exception(*fault_);
}

Statement Connection::prepare(std::string_view sql, Author author) {
  guard_.seen.buffered_tables = 0;
  const bool was_seen = guard_.seen.our_tables;
  Statement statement = compile(sql, author);
  write_buffers(guard_.seen.our_tables ? all_tables : guard_.seen.buffered_tables);
  guard_.seen.our_tables = was_seen;
  return statement;
}

Statement Connection::compile(std::string_view sql, Author author) {
  const Guard::As as(guard_, author);
  Statement only;
  for (std::string_view rest = sql; !rest.empty() && rest.front() != '\0';) {
    sqlite3_stmt* prepared = nullptr;
    const char* tail = nullptr;
    const int status = sqlite3_prepare_v3(handle_, rest.data(), static_cast<int>(rest.size()),
                                          SQLITE_PREPARE_PERSISTENT, &prepared, &tail);
    if (status == SQLITE_ERROR && author == Author::library) throw Damage(sqlite3_errmsg(handle_));
    check(status, author);
    Statement statement(prepared);
    if (statement && only) {
      throw Exception(Code::sql, "give one statement at a time: " + std::string(sql));
    }
    if (statement) only = std::move(statement);
    rest.remove_prefix(static_cast<std::size_t>(tail - rest.data()));
  }
  if (!only) throw Exception(Code::sql, "there is no statement in " + in_quotes(sql));
  return only;
}

const Connection::Kept& Connection::kept(Sql sql) {
  // The library has far fewer statements than there are slots.
  std::size_t slot = reinterpret_cast<std::uintptr_t>(sql.text) / 8;
  while (our_statements_[slot %= our_statements_.size()].sql != sql.text) {
    if (our_statements_[slot].statement) {
      ++slot;
      continue;
    }
    guard_.seen.buffered_tables = 0;
    our_statements_[slot] = {compile(sql.text, Author::library), guard_.seen.buffered_tables,
                             sql.text};
  }
  return our_statements_[slot];
}

Rows Connection::run_kept(const Kept& kept, std::span<const Parameter> parameters, bool copy) {
  Statement own =
      sqlite3_stmt_busy(kept.statement.get()) != 0 ? compile(kept.sql, Author::library) : nullptr;
  return {*this, Author::library, kept.statement.get(), std::move(own), parameters, copy};
}

Rows Connection::ours(Sql sql, std::span<const Parameter> parameters, bool copy) {
  const Kept& statement = kept(sql);
  if (statement.needs_buffers != 0) write_buffers(statement.needs_buffers);
  return run_kept(statement, parameters, copy);
}

Rows Connection::query_for_app(std::string_view sql, std::span<const Parameter> parameters) {
  require_transaction();
  const auto compile_for_app = [&] {
    const bool was_seen = std::exchange(guard_.seen.our_tables, false);
    Result<Statement> statement = attempt([&] { return compile(sql, Author::handler); });
    const bool needs_buffers = std::exchange(guard_.seen.our_tables, was_seen);
    return Kept{std::move(statement).value(), needs_buffers ? all_tables : Tables()};
  };
  auto found = app_statements_.find(sql);
  if (found == app_statements_.end()) {
    if (app_statements_.size() >= most_app_statements) {
      std::erase_if(app_statements_,
                    [](auto& each) { return !sqlite3_stmt_busy(each.second.statement.get()); });
    }
    found = app_statements_.emplace(sql, compile_for_app()).first;
  }
  if (found->second.needs_buffers != 0) write_buffers();
  sqlite3_stmt* statement = found->second.statement.get();
  Statement own = sqlite3_stmt_busy(statement) != 0 ? compile_for_app().statement : nullptr;
  return {*this, Author::handler, statement, std::move(own), parameters, false};
}

void Connection::write_buffers(Tables tables) {
  for (Buffer* buffer : buffers_) {
    if (buffer->is_for(tables)) buffer->write();
  }
}

bool Connection::missed_buffered_rows() {
  if (!std::exchange(guard_.seen.our_tables, false) || !may_buffer()) return false;
  has_hidden_reads_ = true;
  return true;
}

void Connection::script(const std::string& sql, Author author) {
  const Guard::As as(guard_, author);
  check(sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr), author);
}

std::int64_t Connection::pragma(const std::string& name) {
  Rows row(*this, Author::library, nullptr, prepare("PRAGMA " + name), {}, false);
  return row.next() ? row.integer(0) : 0;
}

SQLite::Database& Connection::lend() {
  write_buffers();
  if (!std::exchange(was_lent_, true)) guard_.watch_closely();
  return *database_;
}

void Connection::require_whole_pages() {
  const std::int64_t page = pragma("page_size");
  const auto is_ragged = [&] { return file_bytes(*this) % page != 0; };
  // A checkpoint leaves it so for a moment, or until the next if the disk is full.
  if (!is_ragged() || wal_bytes(*this) != 0 || !is_ragged()) return;
  if (pages_beyond_file(*this) > 0) check(SQLITE_CORRUPT);
}

bool Connection::is_in_place() {
  if (!file_id_) return true;
  if (os::id_of(path_) != file_id_) return false;
  if (has_wal && !wal_id_) {
    wal_id_ = os::id_of(wal_path_);
    os::protect_side_files(path_);
  }
  return !wal_id_ || os::id_of(wal_path_) == wal_id_;
}

void Connection::require_in_place() {
  if (is_in_place()) return;
  throw Exception(Code::io, file_ +
                                " or its WAL was moved, removed or replaced while it was open, so "
                                "nobody would see further writes: open it again");
}

bool Connection::has_size_limit() {
  constexpr std::int64_t least_default = 1'073'741'823;
  return pragma("max_page_count") < least_default;
}

void Connection::spill() {
  if (!spilling_is_unsafe() || guard_.seen.savepoints) return;
  if (cache_bytes_ == 0) {
    const std::int64_t size = pragma("cache_size");
    cache_bytes_ = std::max<std::int64_t>(size < 0 ? size * -1024 : size * pragma("page_size"), 1);
  }
  int used = 0;
  int unused = 0;
  sqlite3_db_status(handle_, SQLITE_DBSTATUS_CACHE_USED, &used, &unused, 0);
  if (used > cache_bytes_ + cache_bytes_ / 8 + (1 << 20)) check(sqlite3_db_cacheflush(handle_));
}

void Connection::set_spilling() {
  if (spills_ == spilling_allowed_ || !spilling_is_unsafe()) return;
  script("PRAGMA cache_spill = " + std::to_string(spilling_allowed_ ? 1 : never_spill));
  spills_ = spilling_allowed_;
}

void Connection::checkpoint_on_close(bool allowed) {
  sqlite3_db_config(handle_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, allowed ? 0 : 1, nullptr);
}

bool Connection::in_transaction() const { return sqlite3_get_autocommit(handle_) == 0; }

void Connection::require_transaction() const {
  if (in_transaction()) return;
  throw Exception(Code::sql, "the app's SQL rolled back the store's own writes");
}

std::int64_t Connection::changes() const { return sqlite3_changes64(handle_); }

std::int64_t Connection::total_changes() const { return sqlite3_total_changes64(handle_); }

}  // namespace inorder::db
