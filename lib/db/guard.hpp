#pragma once

#include <cstdint>
#include <utility>

struct sqlite3;

namespace inorder::db {

/// Whose SQL is running.
enum class Author : std::uint8_t {
  library,    ///< Ours: it may do anything.
  handler,    ///< The app's, inside our transaction.
  migration,  ///< A step of the app's schema.
  app,        ///< The app's, on a connection of its own.
};

/// Keeps the app's SQL from ending our transaction, writing our tables or weakening a commit.
/// Installing an authorizer expires every prepared statement, so it is done once, and switched.
class Guard {
 public:
  /// Makes `author` the one whose SQL runs, for as long as it lives.
  class Turn {
   public:
    Turn(Guard& guard, Author author)
        : guard_(guard), before_(std::exchange(guard.author_, author)) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { guard_.author_ = before_; }

   private:
    Guard& guard_;
    Author before_;
  };

  explicit Guard(Author author) : author_(author) {}
  void install(sqlite3* handle);

  [[nodiscard]] Author author() const { return author_; }

  /// Why it last refused a statement.
  [[nodiscard]] const char* refusal() const { return refusal_; }

  /// True if a rollback has taken writes of ours out of this transaction.
  [[nodiscard]] bool has_lost_writes() const { return lost_writes_; }
  void set_lost_writes(bool lost) { lost_writes_ = lost; }

  /// True once the app has prepared a `ROLLBACK TO`. SQLite does not tell when one runs.
  [[nodiscard]] bool app_undoes() const { return app_undoes_; }

 private:
  int authorize(int action, const char* first, const char* second);
  int authorize_pragma(const char* name, const char* value);
  int refuse(const char* why);

  Author author_;
  const char* refusal_ = "";
  bool lost_writes_ = false;
  bool app_undoes_ = false;
};

}  // namespace inorder::db
