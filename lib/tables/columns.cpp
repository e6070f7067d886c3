#include "tables/columns.hpp"

#include <charconv>

namespace inorder::tables {

VersionColumn::VersionColumn(const Version& version) {
  if (version.size() == 1) value = version.front();
  if (version.size() > 1) value = std::string_view(text_ = to_string(version));
}

Version read_version(const db::Rows& rows, int column) {
  if (rows.is_integer(column)) return rows.integer(column);
  const std::string_view text = rows.text(column);
  Version version;
  for (std::size_t at = 0; at < text.size();) {
    std::int64_t term = 0;
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), term);
    if (error != std::errc() || version.size() == Version::max_terms) {
      throw Exception(Code::corrupt, "the stored version " + in_quotes(text) + " is damaged");
    }
    version.push_back(term);
    at = static_cast<std::size_t>(end - text.data()) + 1;
  }
  return version;
}

Mark read_mark(const db::Rows& rows, int first_column) {
  return {read_version(rows, first_column), rows.integer(first_column + 1),
          rows.integer(first_column + 2), rows.get<Effect>(first_column + 3),
          rows.integer(first_column + 4)};
}

}  // namespace inorder::tables
