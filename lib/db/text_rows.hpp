#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "db/connection.hpp"

// `secure_delete` zeroes a row that is deleted, but not the old place of one that SQLite moves to
// balance its pages. Such a stray copy would outlive the row's erasure. Appending moves no row, and
// nor does overwriting in place, so only deleting rows and changing their size need care.
namespace inorder::db {

/// A table with a rowid that is only appended to, and the columns of it that can be erased.
struct TextTable {
  std::string name;
  std::vector<std::string> columns;
};

/// Runs `change` to delete or shrink these rows, which must be in order. Its parameters are the
/// first and the last rowid of a run. Meanwhile the rows that SQLite could move have zeros for
/// their text. False if they could not be given those, because the app has put an index on the
/// table: there may then be stray copies.
[[nodiscard]] bool change_without_strays(Connection& db, const TextTable& table,
                                         std::span<const std::int64_t> rowids, Sql change);

/// The slow, sure way to be rid of stray copies: frees all of a table's pages, and fills it again.
/// Call it under `BulkWork`.
void copy_afresh(Connection& db, const std::string& table);

}  // namespace inorder::db
