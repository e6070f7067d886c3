#include "tables/columns.hpp"

#include <charconv>
#include <utility>

#include "db/errors.hpp"

namespace inorder::tables {
namespace {

template <class Word>
Word read_word(const db::Rows& rows, int column, Word last) {
  const std::int64_t number = rows.integer(column);
  if (number < 0 || number > static_cast<std::int64_t>(last))
    damaged("a verdict or a reason has no meaning");
  return static_cast<Word>(number);
}

}  // namespace

void damaged(std::string_view what) { throw Exception(db::damage(what)); }

void Rising::check(std::int64_t next) {
  if (next <= std::exchange(last_, next)) damaged("its rows are out of order");
}

Verdict read_verdict(const db::Rows& rows, int column) {
  return read_word(rows, column, Verdict::unhandled);
}

Reason read_reason(const db::Rows& rows, int column) {
  return read_word(rows, column, Reason::conflict);
}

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
      damaged(in_quotes(text) + " is no version");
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
