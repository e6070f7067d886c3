#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include <chrono>
#include <unordered_map>

#include "hand_made.hpp"

namespace inorder::bench {
namespace {

/// Prepares each statement once, and binds text without copying it.
class OnSqlite : public Storage {
 public:
  OnSqlite(const std::filesystem::path& file, const char* schema)
      : db_(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX) {
    db_.exec(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16384;"
        "PRAGMA wal_autocheckpoint = 10000");
    db_.exec(std::string("BEGIN;") + schema + app_table + "; COMMIT");
  }

  ~OnSqlite() override {
    for (const auto& each : statements_) sqlite3_finalize(each.second);
  }

  void begin() override {
    run("BEGIN IMMEDIATE");
    now_ = std::chrono::system_clock::now().time_since_epoch().count();
  }

  void commit() override { run("COMMIT"); }

 protected:
  /// Gives `read` the first row, if there is one.
  template <class Read, class... Args>
  void query(const Read& read, const char* sql, const Args&... args) {
    sqlite3_stmt*& statement = statements_[sql];
    if (statement == nullptr)
      sqlite3_prepare_v3(db_.getHandle(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr);
    [[maybe_unused]] int index = 0;
    (bind(statement, ++index, args), ...);
    const int status = sqlite3_step(statement);
    if (status == SQLITE_ROW) read(statement);
    sqlite3_reset(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
      throw SQLite::Exception(db_.getHandle(), status);
  }

  /// True if it changed a row.
  template <class... Args>
  bool run(const char* sql, const Args&... args) {
    query([](sqlite3_stmt*) {}, sql, args...);
    return sqlite3_changes(db_.getHandle()) != 0;
  }

  void handle(const Event& event, const Message& message) {
    run(handler_sql(event.type), message.thing, message.number, message.note);
  }

  SQLite::Database db_;
  std::int64_t now_ = 0;

 private:
  static void bind(sqlite3_stmt* statement, int index, std::int64_t number) {
    sqlite3_bind_int64(statement, index, number);
  }

  static void bind(sqlite3_stmt* statement, int index, std::string_view text) {
    sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }

  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

class Baseline : public OnSqlite {
 public:
  explicit Baseline(const std::filesystem::path& file)
      : OnSqlite(
            file,
            "CREATE TABLE log (ordinal INTEGER PRIMARY KEY, id TEXT UNIQUE, type TEXT, key TEXT,"
            " verdict TEXT, received_at INTEGER, payload);"
            "CREATE INDEX log_by_key ON log (key);"
            "CREATE TABLE watermarks (key TEXT PRIMARY KEY, version INTEGER, ordinal INTEGER) "
            "WITHOUT ROWID;"
            "CREATE TABLE pending (key TEXT, number INTEGER, ordinal INTEGER,"
            " PRIMARY KEY (key, number, ordinal)) WITHOUT ROWID;") {}

  std::optional<Ordinal> append(const Event& event, const std::string& key,
                                const char* verdict) override {
    if (!run("INSERT OR IGNORE INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?)", event.id, event.type, key,
             verdict, now_, event.payload)) {
      return std::nullopt;
    }
    return db_.getLastInsertRowid();
  }

  std::optional<std::int64_t> watermark(const std::string& key) override {
    std::optional<std::int64_t> version;
    query([&](sqlite3_stmt* row) { version = sqlite3_column_int64(row, 0); },
          "SELECT version FROM watermarks WHERE key = ?", key);
    return version;
  }

  void apply(const Event& event, const Message& message, Ordinal ordinal,
             const std::string& key) override {
    run("SAVEPOINT handler");
    handle(event, message);  // None fails in these loads.
    run("RELEASE handler");
    if (key.empty()) return;
    run("INSERT INTO watermarks VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET version = ?2, "
        "ordinal = ?3",
        key, message.number, ordinal);
  }

  void hold(const std::string& key, std::int64_t number, Ordinal ordinal) override {
    run("INSERT INTO pending VALUES (?, ?, ?)", key, number, ordinal);
  }

  std::optional<Logged> release(const std::string& key, std::int64_t number) override {
    std::optional<Logged> event;
    query(
        [&](sqlite3_stmt* row) {
          const auto text = [&](int column) {
            return reinterpret_cast<const char*>(sqlite3_column_text(row, column));
          };
          event = Logged{{text(0), text(1)}, sqlite3_column_int64(row, 2)};
        },
        "SELECT type, payload, ordinal FROM pending p CROSS JOIN log USING (ordinal) WHERE p.key = "
        "? AND number = ?",
        key, number);
    if (!event) return event;
    run("DELETE FROM pending WHERE key = ? AND number = ? AND ordinal = ?", key, number,
        event->ordinal);
    run("UPDATE log SET verdict = 'applied' WHERE ordinal = ?", event->ordinal);
    return event;
  }
};

class Floor : public OnSqlite {
 public:
  explicit Floor(const std::filesystem::path& file)
      : OnSqlite(file,
                 "CREATE TABLE log (ordinal INTEGER PRIMARY KEY, id TEXT, type TEXT, received_at "
                 "INTEGER, payload);") {}

  /// Answers as for a redelivery, so that nothing more is asked.
  std::optional<Ordinal> append(const Event& event, const std::string&, const char*) override {
    run("INSERT INTO log VALUES (NULL, ?, ?, ?, ?)", event.id, event.type, now_, event.payload);
    handle(event, decode(event));
    return std::nullopt;
  }

  std::optional<std::int64_t> watermark(const std::string&) override { return std::nullopt; }
  void apply(const Event&, const Message&, Ordinal, const std::string&) override {}
  void hold(const std::string&, std::int64_t, Ordinal) override {}
  std::optional<Logged> release(const std::string&, std::int64_t) override { return std::nullopt; }
};

}  // namespace

std::unique_ptr<Storage> open_baseline(const std::filesystem::path& file) {
  return std::make_unique<Baseline>(file);
}

std::unique_ptr<Storage> open_floor(const std::filesystem::path& file) {
  return std::make_unique<Floor>(file);
}

}  // namespace inorder::bench
