#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "db/guard.hpp"
#include "db/rows.hpp"
#include "inorder/options.hpp"
#include "os/files.hpp"
#include "text/text.hpp"

namespace inorder::db {

inline bool in_memory(const Options& options) { return options.vfs.starts_with("memdb"); }

enum class Access : std::uint8_t {
  read,
  write,
  app,  ///< For the app to keep, and to begin its own transactions on.
};

/// SQL that is known at compile time, so that its address can name its prepared statement.
struct Sql {
  consteval Sql(const char* literal) : text(literal) {}
  const char* text;
};

/// One SQLite connection with its prepared statements, for one thread at a time. Whatever fails
/// throws `Exception`.
class Connection {
 public:
  /// Opens a file that exists, and changes nothing in it.
  Connection(const std::filesystem::path& file, const Options& options, Access access);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // The library's own SQL, each statement prepared once. It fails only if the store is damaged, or
  // the machine fails.

  template <class... Args>
  Rows query(Sql sql, const Args&... args) {
    return ours(sql, std::array<Parameter, sizeof...(Args)>{Parameter(args)...}, true);
  }

  /// Like `query`, but blind to the rows that wait in buffers. The parameters' text must outlive
  /// the result.
  template <class... Args>
  Rows query_written(Sql sql, const Args&... args) {
    return run_kept(kept(sql), std::array<Parameter, sizeof...(Args)>{Parameter(args)...}, false);
  }

  /// Returns how many rows it changed, if it is a statement that changes rows.
  template <class... Args>
  std::int64_t run(Sql sql, const Args&... args) {
    ours(sql, std::array<Parameter, sizeof...(Args)>{Parameter(args)...}, false).finish();
    return changes();
  }

  /// The first column of the first row, unless there is none or it is NULL.
  template <class T = std::int64_t, class... Args>
  std::optional<T> number(Sql sql, const Args&... args) {
    Rows rows = ours(sql, std::array<Parameter, sizeof...(Args)>{Parameter(args)...}, false);
    return rows.next() ? rows.maybe<T>(0) : std::nullopt;
  }

  /// One statement of ours whose text is put together. The caller keeps it.
  Statement prepare(std::string_view sql, Author author = Author::library);
  /// Any number of statements, not kept.
  void script(const std::string& sql, Author author = Author::library);
  std::int64_t pragma(const std::string& name);

  /// One statement of the app's. The parameters' text must outlive the result.
  Rows query_for_app(std::string_view sql, std::span<const Parameter> parameters);
  /// The connection itself, for the app.
  SQLite::Database& lend();
  [[nodiscard]] bool was_lent() const { return was_lent_; }

  [[nodiscard]] std::span<Buffer* const> buffers() const { return buffers_; }
  /// It is called before each statement that the guard saw use a buffered table, so nobody can tell
  /// that rows were waiting.
  void write_buffers(Tables tables = all_tables);
  /// False once the app can run statements that do not pass through here.
  [[nodiscard]] bool may_buffer() const {
    return !was_lent_ && !has_hidden_reads_ && !guard_.seen.our_tables_in_setup;
  }
  /// True if some statement has just read our tables without passing through here, as one inside a
  /// virtual table may, so that it missed the buffered rows. From then on none are buffered.
  bool missed_buffered_rows();

  /// Throws unless `status` is `SQLITE_OK`.
  void check(int status, Author author = Author::library) {
    if (status != 0) fail(status, author);
  }
  /// The first failure of this file or of the machine since `forget_fault`, even if it was caught.
  const std::optional<Error>& fault();
  void rethrow_fault();
  void forget_fault() { fault_.reset(); }

  /// SQLite notices a page that is missing, but reads the rest of a cut one as zeros.
  void require_whole_pages();
  /// False once the file or its WAL has been removed, or another put in its place.
  bool is_in_place();
  void require_in_place();
  /// True if the app has set `PRAGMA max_page_count`.
  bool has_size_limit();
  /// Writes changed pages to the WAL if they have outgrown the cache. Only where no savepoint of
  /// ours is open: see `spilling_is_unsafe`.
  void spill();
  /// Lets SQLite spill by itself, from the next transaction on, even where that is unsafe.
  void allow_spilling(bool allowed) { spilling_allowed_ = allowed; }
  /// Only outside a transaction.
  void set_spilling();

  /// The last connection to close copies the WAL into the file, unless it is told not to.
  void checkpoint_on_close(bool allowed);
  void set_busy_timeout(Duration limit) { busy_timeout_ = limit; }
  /// Sleeps about a millisecond, unless the time-out that began with attempt 0 has passed.
  bool wait_for_lock(int attempt);

  [[nodiscard]] bool in_transaction() const;
  /// Throws if the app's SQL has ended our transaction.
  void require_transaction() const;
  [[nodiscard]] std::int64_t changes() const;
  [[nodiscard]] std::int64_t total_changes() const;
  [[nodiscard]] sqlite3* handle() const { return handle_; }
  /// In UTF-8, with its links resolved.
  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  Guard& guard() { return guard_; }

  bool has_wal = false;  ///< See `use_wal`.

 private:
  struct Kept {
    Statement statement;
    Tables needs_buffers = 0;
    const char* sql = nullptr;  ///< If it is ours.
  };

  friend class Buffer;
  friend class InsertBuffer;

  Statement compile(std::string_view sql, Author author);
  const Kept& kept(Sql sql);
  Rows run_kept(const Kept& kept, std::span<const Parameter> parameters, bool copy);
  Rows ours(Sql sql, std::span<const Parameter> parameters, bool copy);
  [[noreturn]] void fail(int status, Author author);

  Guard guard_;
  Duration busy_timeout_;
  std::chrono::steady_clock::time_point waiting_since_;
  std::unique_ptr<SQLite::Database> database_;
  sqlite3* handle_ = nullptr;
  std::string file_;
  std::filesystem::path path_;
  std::filesystem::path wal_path_;
  std::optional<os::FileId> file_id_;  ///< None for a store in memory.
  std::optional<os::FileId> wal_id_;
  std::array<Kept, 512> our_statements_;  ///< Open addressing.
  TextMap<Kept> app_statements_;
  std::optional<Error> fault_;
  std::int64_t cache_bytes_ = 0;
  std::vector<Buffer*> buffers_;

  bool has_hidden_reads_ = false;
  bool was_lent_ = false;
  bool spilling_allowed_ = false;
  bool spills_ = false;
};

}  // namespace inorder::db
