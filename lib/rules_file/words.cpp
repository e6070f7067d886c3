#include "words.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace inorder::rules_file {

namespace {

/// How many letters must be added, removed, changed or swapped to make one word of the other.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view start_of(std::string_view text, std::size_t most) {
  if (text.size() <= most) return text;
  std::size_t size = most;
  while (size > 0 && most - size < 3 && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

std::string excerpt(std::string_view text) {
  const std::string_view start = start_of(text, 120);
  return std::string(start).append(start.size() < text.size() ? "..." : "");
}

std::string quote(std::string_view text) { return '"' + excerpt(text) + '"'; }

std::string one_of(std::span<const std::string> words) {
  std::string list;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) list += i + 1 == words.size() ? " or " : ", ";
    list += words[i];
  }
  return list;
}

std::string nearest(std::string_view word, std::span<const std::string> choices) {
  const std::string typed = lower_case(start_of(word, 100));
  std::string best;
  std::size_t least = std::max<std::size_t>(1, (typed.size() + 1) / 3) + 1;
  for (const std::string& choice : choices) {
    const std::size_t slips = distance(typed, lower_case(start_of(choice, 100)));
    if (slips < least) {
      least = slips;
      best = choice;
    }
  }
  return best;
}

std::string_view why_not_text(std::string_view start) {
  const bool half_zeros = start.size() >= 4 && (start[0] == 0) != (start[1] == 0) &&
                          (start[0] == 0 ? start[2] : start[3]) == 0;
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") || half_zeros) {
    return "it is UTF-16 or UTF-32, not UTF-8: save it as UTF-8, or convert it with iconv";
  }
  for (const std::string_view packed : {"\x1F\x8B", "\x28\xB5\x2F\xFD", "PK\x03\x04", "\3757zXZ"}) {
    if (start.starts_with(packed)) return "it is compressed: unpack it first";
  }
  if (start.starts_with("SQLite format 3")) return "it is an SQLite database, not text";
  return {};
}

}  // namespace inorder::rules_file
