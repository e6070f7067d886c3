#include "db/text_rows.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <memory>
#include "db/errors.hpp"
#include "db/runs.hpp"

namespace inorder::db {
namespace {

/// Balancing moves rows among a page and two of its neighbours.
constexpr std::size_t pages_balanced = 3;
constexpr std::size_t most_rows_at_once = 2048;
constexpr std::size_t least_row_bytes = 8;

/// The start of one value. The rest is on overflow pages, which never move.
struct Text {
  std::int64_t rowid;
  std::string start;
};

/// The rows around some that are to change.
class Neighbourhood {
 public:
  Neighbourhood(Connection& db, const TextTable& table)
      : db_(db),
        table_(table),
        page_(static_cast<std::size_t>(db.pragma("page_size"))),
        texts_(table.columns.size()) {
    std::string select = "SELECT rowid";
    for (const std::string& column : table.columns) {
      select += ", substr(CAST(" + column + " AS BLOB), 1, " + std::to_string(page_) + ")";
    }
    select += " FROM " + table.name;
    below_ = db.prepare(select + " WHERE rowid < ? ORDER BY rowid DESC");
    from_ = db.prepare(select + " WHERE rowid >= ? ORDER BY rowid");
  }

  /// Reads the surroundings of the first few rowids, and returns those.
  std::span<const std::int64_t> read(std::span<const std::int64_t> rowids) {
    for (std::vector<Text>& column : texts_) column.clear();
    const std::array start{Parameter(rowids.front())};
    std::size_t passed = 0;
    for (Rows rows(db_, Author::library, below_.get(), nullptr, start, false);
         passed < pages_balanced * page_ && rows.next();) {
      passed += keep(rows);
    }
    std::size_t taken = 1;
    passed = 0;
    for (Rows rows(db_, Author::library, from_.get(), nullptr, start, false);
         passed < pages_balanced * page_ && rows.next();) {
      passed += keep(rows);
      const bool has_room = texts_.front().size() < most_rows_at_once;
      while (has_room && taken < rowids.size() && rowids[taken] <= rows.integer(0)) ++taken;
      if (rows.integer(0) <= rowids[taken - 1]) passed = 0;
    }
    return rowids.first(taken);
  }

  bool blank() {
    const std::string zeros(page_, '\0');
    return overwrite(
        [&](const Text& text) { return std::string_view(zeros.data(), text.start.size()); });
  }

  void restore_all_but(std::span<const std::int64_t> changed) {
    overwrite([&](const Text& text) {
      return std::ranges::binary_search(changed, text.rowid) ? std::string_view() : text.start;
    });
  }

 private:
  /// Returns the least that the row takes of its page.
  std::size_t keep(const Rows& row) {
    std::size_t bytes = least_row_bytes;
    for (std::size_t column = 0; column < texts_.size(); ++column) {
      const std::string_view start = row.text(static_cast<int>(column) + 1);
      if (!start.empty()) texts_[column].push_back({row.integer(0), std::string(start)});
      bytes += start.size();
    }
    // A row too long for a page may leave as little as an eighth of one there. Its other columns
    // may be what makes it so.
    return std::min(bytes, page_ / 16);
  }

  void check(int status) {
    if (status == SQLITE_ERROR) throw Damage("a row of " + table_.name + " has lost its text");
    db_.check(status);
  }

  template <class Bytes>
  bool overwrite(const Bytes& bytes_for) {
    const Guard::As as(db_.guard(), Author::library);
    for (std::size_t column = 0; column < texts_.size(); ++column) {
      std::unique_ptr<sqlite3_blob, decltype(&sqlite3_blob_close)> blob(nullptr,
                                                                        sqlite3_blob_close);
      for (const Text& text : texts_[column]) {
        const std::string_view bytes = bytes_for(text);
        if (bytes.empty()) continue;
        if (blob) {
          check(sqlite3_blob_reopen(blob.get(), text.rowid));
        } else {
          sqlite3_blob* opened = nullptr;
          const int status =
              sqlite3_blob_open(db_.handle(), "main", table_.name.c_str(),
                                table_.columns[column].c_str(), text.rowid, 1, &opened);
          blob.reset(opened);
          if (status == SQLITE_ERROR) return false;
          db_.check(status);
        }
        check(sqlite3_blob_write(blob.get(), bytes.data(), static_cast<int>(bytes.size()), 0));
      }
    }
    return true;
  }

  Connection& db_;
  const TextTable& table_;
  std::size_t page_;
  Statement below_;
  Statement from_;
  std::vector<std::vector<Text>> texts_;  ///< For each column.
};

}  // namespace

bool change_without_strays(Connection& db, const TextTable& table,
                           std::span<const std::int64_t> rowids, Sql change) {
  if (rowids.empty()) return true;
  bool is_sure = true;
  for (Neighbourhood around(db, table); !rowids.empty();) {
    const std::span<const std::int64_t> near = around.read(rowids);
    is_sure &= around.blank();
    each_run(near, [&](std::int64_t first, std::int64_t last) { db.run(change, first, last); });
    around.restore_all_but(near);
    rowids = rowids.subspan(near.size());
    db.spill();
  }
  return is_sure;
}

void copy_afresh(Connection& db, const std::string& table) {
  db.script("CREATE TABLE inorder_copy AS SELECT * FROM " + table + "; DELETE FROM " + table +
            "; INSERT INTO " + table + " SELECT * FROM inorder_copy; DROP TABLE inorder_copy");
}

}  // namespace inorder::db
