#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "db/guard.hpp"
#include "inorder/sql.hpp"

struct sqlite3_stmt;

namespace inorder::db {

class Connection;

struct Finalize {
  void operator()(sqlite3_stmt* statement) const;
};
using Statement = std::unique_ptr<sqlite3_stmt, Finalize>;

/// One run of a statement. It is reset when this ends, since an open one would pin the WAL.
class Rows {
 public:
  /// Runs `kept`, or else `own`. With `copy` false, the parameters' text must outlive this.
  Rows(Connection& db, Author author, sqlite3_stmt* kept, Statement own,
       std::span<const Parameter> parameters, bool copy);
  /// Runs a statement of ours whose parameters are bound already.
  Rows(Connection& db, sqlite3_stmt* bound)
      : db_(db), author_(Author::library), statement_(bound) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  /// Moves to the next row, if there is one.
  bool next();
  /// Runs the statement to its end.
  void finish();

  // Columns count from 0. NULL reads as 0 or as empty text. Text is valid until `next`.
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] bool is_integer(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::string_view text(int column) const;
  [[nodiscard]] Row row() const;

  /// An integer as an enum, a time or a duration.
  template <class T>
  [[nodiscard]] T get(int column) const {
    if constexpr (std::is_same_v<T, Time>) {
      return Time(Duration(integer(column)));
    } else {
      return static_cast<T>(integer(column));
    }
  }

  template <class T = std::int64_t>
  [[nodiscard]] std::optional<T> maybe(int column) const {
    return is_null(column) ? std::nullopt : std::optional<T>(get<T>(column));
  }

 private:
  Connection& db_;
  Author author_;
  Statement own_;
  sqlite3_stmt* statement_;
};

}  // namespace inorder::db
