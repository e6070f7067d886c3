#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <cassert>
#include "db/connection.hpp"

namespace inorder::db {

/// Gathers the rows that are appended to one table, since SQLite inserts many in one statement
/// much faster than one in each.
class InsertBuffer final : public Buffer {
 public:
  InsertBuffer(Connection& db, const char* table, std::size_t columns)
      : Buffer(db, table), name_(table), columns_(columns) {}

  template <class... Cells>
  void add(const Cells&... row) {
    assert(sizeof...(row) == columns_);
    if (cells_.capacity() - cells_.size() < columns_) cells_.reserve(2 * cells_.size() + columns_);
    (cells_.emplace_back(row), ...);
    keep_last_row();
  }

  /// How many of the last rows are not yet in the table.
  [[nodiscard]] std::int64_t unwritten() const {
    return static_cast<std::int64_t>(rows() - written_);
  }

  void enter_savepoint() override;
  void leave_savepoint(bool rolled_back) override;
  void clear() override;

 private:
  static constexpr std::array<std::size_t, 3> statement_rows{32, 4, 1};

  struct Insert {
    Statement statement;
    std::vector<Parameter> bound;  ///< What it last ran with. Only numbers and NULLs are compared.
  };

  [[nodiscard]] std::size_t rows() const { return cells_.size() / columns_; }
  [[nodiscard]] bool has_unwritten() const override { return unwritten() != 0; }
  void write_rows() override;
  void keep_last_row();
  std::string_view copy(std::string_view bytes);
  void insert(std::size_t size, std::span<const Parameter> cells);

  const char* name_;
  std::size_t columns_;
  std::array<Insert, statement_rows.size()> inserts_;

  std::vector<Parameter> cells_;
  std::deque<std::string> texts_;  ///< Blocks that never move, so that cells can point into them.
  std::size_t written_ = 0;
  std::optional<std::size_t> rows_before_savepoint_;
};

}  // namespace inorder::db
