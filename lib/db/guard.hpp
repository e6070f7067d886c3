#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "db/buffer.hpp"
#include "inorder/event.hpp"

struct sqlite3;

namespace inorder::db {

/// Whose SQL is running.
enum class Author : std::uint8_t {
  library,    ///< Ours: it may do anything.
  setup,      ///< The app's, in `Options::on_open`.
  handler,    ///< The app's, inside our transaction.
  migration,  ///< A step of the app's schema.
  app,        ///< The app's, on a connection of its own.
};

/// What the app's SQL has been seen to do. SQLite tells when a statement is prepared, and not when
/// it runs, so a flag stays set until whoever uses it clears it.
struct Seen {
  bool our_tables = false;     ///< It reads them, or uses a savepoint that may enclose our writes.
  Tables buffered_tables = 0;  ///< Those that our own SQL uses.
  bool our_tables_in_setup = false;
  bool savepoints = false;
  bool rollback_to = false;
  bool deferred_keys = false;        ///< `PRAGMA defer_foreign_keys` is on.
  std::set<std::string> settings{};  ///< The pragmas that `on_open` set, in lower case.
};

/// How long a handler's SQL may run.
struct TimeLimit {
  Duration length{};
  const std::function<bool()>* stop = nullptr;  ///< See `Options::stop`.
  std::optional<std::chrono::steady_clock::time_point> began{};
  bool passed = false;
  bool stopped = false;
};

/// Keeps the app's SQL from ending our transaction, writing our tables, weakening a commit or
/// running for ever. It takes SQLite's authorizer and progress handler, and no other hook.
class Guard {
 public:
  /// Makes `author` the one whose SQL runs, for as long as it lives.
  class As {
   public:
    As(Guard& guard, Author author)
        : guard_(guard), before_(std::exchange(guard.author_, author)) {}
    As(const As&) = delete;
    As& operator=(const As&) = delete;
    ~As() { guard_.author_ = before_; }

   private:
    Guard& guard_;
    Author before_;
  };

  explicit Guard(Author author) : author_(author) {}

  /// Installing an authorizer expires every prepared statement, so it is done once.
  void install(sqlite3* handle);
  /// Throws if the app has put an authorizer or a progress handler of its own in our place.
  void require_installed();
  /// From now on looks at the start of each statement, since the app can run them behind our back.
  void watch_closely();

  /// Why it last refused a statement. Null if that was for lack of memory.
  [[nodiscard]] const char* refusal() const { return refusal_; }

  Seen seen;
  /// Told of each table that a handler's statement may write, as that is prepared.
  std::function<void(int action, const char* table)> on_write;
  std::optional<TimeLimit> time_limit;

 private:
  int authorize(int action, const char* first, const char* second, const char* database);
  int authorize_pragma(const char* name, const char* value);
  int authorize_setting(const char* name, const char* value);
  int refuse(const char* why);
  void watch_every(int instructions);
  bool must_stop();
  [[nodiscard]] bool is_outside_transaction() const;

  sqlite3* handle_ = nullptr;
  Author author_;
  const char* refusal_ = "";
  int period_ = 0;
  int instructions_ = 0;
  bool was_asked_ = false;
  bool was_polled_ = false;
};

}  // namespace inorder::db
