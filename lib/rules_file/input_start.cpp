#include "input_start.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "words.hpp"

namespace inorder::rules_file {

namespace {

constexpr std::string_view table_separators = ",;\t";

/// Those that are not blank.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  take(text, byte_order_mark);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (!trimmed(line).empty()) lines.push_back(line);
  }
  return lines;
}

bool starts_as_json(std::string_view line) { return trimmed(line).find_first_of("{[\x1E") == 0; }

/// None for what is left of an event whose start was cut off.
std::size_t separators_in(std::string_view line, char separator) {
  std::size_t count = 0;
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') quoted = !quoted;
    if (c == separator && !quoted) ++count;
  }
  const bool has_member = line.find("\":") != line.npos && line.find("\"\":") == line.npos;
  return has_member && separator == ',' ? 0 : count;
}

/// Two lines have the same number of cells, and no line starts as JSON.
bool is_table(std::string_view start) {
  const std::vector<std::string_view> lines = lines_of(start);
  if (std::ranges::any_of(lines, starts_as_json)) return false;
  return std::ranges::any_of(table_separators, [&](char separator) {
    std::set<std::size_t> counts;
    return std::ranges::any_of(lines, [&](std::string_view line) {
      const std::size_t count = separators_in(line, separator);
      return count > 0 && !counts.insert(count).second;
    });
  });
}

}  // namespace

std::string_view why_not_text(std::string_view start) {
  const bool half_zeros = start.size() >= 4 && (start[0] == 0) != (start[1] == 0) &&
                          (start[0] == 0 ? start[2] : start[3]) == 0;
  using namespace std::string_view_literals;
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || half_zeros ||
      start.starts_with("\0\0\xFE\xFF"sv)) {
    return "it is UTF-16 or UTF-32, not UTF-8: save it as UTF-8, or convert it with iconv";
  }
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xD0\xCF\x11\xE0")) {
    return "it is compressed, or a workbook: unpack it first, or save the sheet as CSV";
  }
  for (const std::string_view packed :
       {"\x1F\x8B", "\x28\xB5\x2F\xFD", "\3757zXZ", "7z\xBC\xAF", "BZh91AY", "\x04\x22\x4D\x18"}) {
    if (start.starts_with(packed)) return "it is compressed: unpack it first";
  }
  constexpr std::size_t tar_magic_at = 257;
  if (start.size() > tar_magic_at && start.substr(tar_magic_at).starts_with("ustar") &&
      start.find('\0') < tar_magic_at && may_be_file_name(start.substr(0, start.find('\0')))) {
    return "it is a tar archive: unpack it first";
  }
  if (start.starts_with("SQLite format 3")) return "it is an SQLite database, not text";
  return {};
}

std::string_view why_not_json(std::string_view start) {
  start = start.substr(0, start_bytes);
  const std::string_view why = why_not_text(start);
  if (!why.empty() || !is_table(start)) return why;
  return "it looks like a table, not JSON: to read it as CSV or TSV, add --csv";
}

bool may_be_file_name(std::string_view start) {
  return start.find_first_of("\"\r\n") == std::string_view::npos;
}

bool has_json_line(std::string_view start) {
  return std::ranges::any_of(lines_of(start), starts_as_json);
}

bool may_be_lone_header(std::string_view start) {
  const std::vector<std::string_view> lines = lines_of(start);
  return lines.size() == 1 && !starts_as_json(lines.front()) &&
         std::ranges::any_of(table_separators,
                             [&](char each) { return separators_in(lines.front(), each) > 0; });
}

}  // namespace inorder::rules_file
