#include "storage/details.hpp"

#include <algorithm>

#include "db/text_rows.hpp"

namespace inorder::storage {

Parameter Details::put(Ordinal ordinal, std::string_view text) {
  if (text.empty()) return {};
  const std::optional<std::int64_t> known = db_.number(
      "SELECT number FROM inorder_details WHERE ordinal = ? AND text = ?", ordinal, text);
  if (known) return *known;
  db_.run("INSERT OR FAIL INTO inorder_details VALUES (NULL, ?, ?)", ordinal, text);
  return db_.number("SELECT last_insert_rowid()");
}

void Details::remove(std::span<const Ordinal> ordinals) {
  if (!db_.number("SELECT 1 FROM inorder_details")) return;
  std::vector<std::int64_t> numbers;
  for (const Ordinal ordinal : ordinals) {
    db::Rows rows = db_.query("SELECT number FROM inorder_details WHERE ordinal = ?", ordinal);
    while (rows.next()) numbers.push_back(rows.integer(0));
  }
  std::ranges::sort(numbers);
  if (!db::change_without_strays(db_, {"inorder_details", {"text"}}, numbers,
                                 "DELETE FROM inorder_details WHERE number BETWEEN ? AND ?")) {
    state_.log_has_strays = 1;
  }
}

}  // namespace inorder::storage
