#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <filesystem>
#include <string>
#include <vector>

namespace inorder::test {

using Lines = std::vector<std::string>;

/// The result of a query as the sqlite3 shell prints it, with NULL spelt out.
inline Lines rows(SQLite::Database& db, const std::string& sql) {
  Lines lines;
  SQLite::Statement query(db, sql);
  while (query.executeStep()) {
    std::string& line = lines.emplace_back();
    for (int column = 0; column < query.getColumnCount(); ++column) {
      if (column > 0) line += '|';
      line += query.isColumnNull(column) ? "NULL" : query.getColumn(column).getString();
    }
  }
  return lines;
}

/// The same through a connection of its own, so it sees only what is committed.
inline Lines rows(const std::filesystem::path& file, const std::string& sql) {
  SQLite::Database db(file.string(), SQLite::OPEN_READONLY, 30'000);
  return rows(db, sql);
}

}  // namespace inorder::test
