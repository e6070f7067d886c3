#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <sstream>
#include <string>

#include "inorder/check.hpp"

namespace inorder {
namespace {

constexpr std::size_t most_lines = 12;  // Of an order, and of each side of a table.
constexpr std::size_t line_width = 96;

/// Controls, marks that turn or hide text, and line separators.
bool steers_terminal(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c ||
         (code >= 0x200b && code <= 0x200f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2060 && code <= 0x2069) || code == 0xfeff;
}

/// Users' text with such characters, and bytes that are not UTF-8, as `\xNN`.
std::string shown(std::string_view text, std::size_t most = 200) {
  namespace utf = boost::locale::utf;
  constexpr std::string_view digits = "0123456789abcdef";
  std::string safe;
  for (auto next = text.begin(); next != text.end();) {
    if (safe.size() >= most) return safe + "...";
    const auto first = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code != utf::illegal && code != utf::incomplete && !steers_terminal(code)) {
      safe.append(first, next);
      continue;
    }
    const auto byte = static_cast<unsigned char>(*first);
    safe += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    next = first + 1;
  }
  return safe;
}

std::string shown_cell(const Row::Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return "'" + shown(*text) + "'";
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&cell)) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), *real).ptr};
  }
  return "NULL";
}

std::string count_of(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

template <class Items, class Show>
std::string joined(const Items& items, Show show) {
  std::string list;
  for (const auto& item : items) list += (list.empty() ? "" : ", ") + show(item);
  return list;
}

std::string joined(const std::vector<std::string>& names) {
  return joined(names, [](const std::string& name) { return shown(name); });
}

void add_paragraph(std::string& out, const std::string& text, std::string_view indent = "") {
  std::istringstream words(text);
  std::string line(indent);
  for (std::string word; words >> word;) {
    if (line.size() > indent.size() && line.size() + word.size() >= line_width) {
      out += line + "\n";
      line = indent;
    }
    line += (line.size() > indent.size() ? " " : "") + word;
  }
  out += line + "\n";
}

template <class Item, class Show>
void add_lines(std::string& out, const std::vector<Item>& items, const std::string& start,
               Show show) {
  for (std::size_t at = 0; at < std::min(items.size(), most_lines); ++at) {
    out += start + show(items[at]) + "\n";
  }
  if (items.size() <= most_lines) return;
  out += start + "... and " + std::to_string(items.size() - most_lines) + " more\n";
}

void add_finding(std::string& out, const Finding& finding) {
  constexpr std::array<std::string_view, 4> headlines{
      "The order of arrival changes the result.", "A redelivery changes the result.",
      "A restart changes the result.", "The same deliveries give different results."};
  out += headlines.at(static_cast<std::size_t>(finding.cause));
  out += " It takes " + count_of(finding.events, "event");
  out += finding.minimal ? ".\n" : ", or fewer: the time for shrinking ran out.\n";
  if (finding.in_part) out += "Other events of the sample may cover it up, once they have come.\n";

  const auto delivery = [](const Delivery& each) {
    return (each.restart ? "(restart)\n  #" : "#") + std::to_string(each.position + 1) + " " +
           shown(each.event.type) + " " + shown(each.event.payload);
  };
  out += "\nOrder a:\n";
  add_lines(out, finding.a, "  ", delivery);
  out += "Order b:\n";
  add_lines(out, finding.b, "  ", delivery);

  const auto row = [](const Row& each) { return joined(each.cells(), shown_cell); };
  for (const Difference& difference : finding.differences) {
    out += "\n" + shown(difference.table) + " (" + joined(difference.columns) + "):\n";
    add_lines(out, difference.only_a, "  only a: ", row);
    add_lines(out, difference.only_b, "  only b: ", row);
  }
  out += "\nLikely cure: " + std::string(to_string(finding.cure)) + "\n";
  add_paragraph(out, shown(finding.advice, 2000), "  ");
}

void add_coverage(std::string& out, const Coverage& coverage) {
  std::string tried =
      "Tried " + count_of(coverage.events, "event") + " in " +
      (coverage.every_order ? "every order (" + std::to_string(coverage.orders) + ")"
                            : count_of(coverage.orders, "order"));
  if (coverage.subsets > 0) tried += ", and parts of them in " + count_of(coverage.subsets, "run");
  tried += "; " + count_of(coverage.redeliveries, "run") + " had redeliveries and " +
           std::to_string(coverage.restarts) + " had restarts. ";
  if (coverage.pairs > 0) {
    tried += "Tried " + std::to_string(coverage.pairs) + " of " +
             count_of(coverage.all_pairs, "pair") + " of neighbouring versions alone. ";
  }
  if (coverage.out_of_time) tried += "The time budget ended the search. ";
  add_paragraph(out, tried + "Seed " + std::to_string(coverage.seed) + ".");

  std::vector<std::string> counts;
  for (const Verdict verdict : all_verdicts) {
    const std::int64_t count = coverage.verdicts[verdict];
    if (count > 0) counts.push_back(std::to_string(count) + " " + std::string(to_string(verdict)));
  }
  out += "In the given order: " + joined(counts) + ".\n";
  if (!coverage.first_error.empty()) out += "First parked: " + shown(coverage.first_error) + "\n";
  if (!coverage.row_numbers.empty()) {
    add_paragraph(out,
                  "Not compared, since SQLite numbers it: " + joined(coverage.row_numbers) + ".");
  }
  if (coverage.left_out > 0) {
    out += "Left out: " + count_of(coverage.left_out, "event") +
           " beyond half a turn of a counter that wraps.\n";
  }
}

}  // namespace

std::string to_string(const CheckReport& report) {
  std::string out;
  if (report.finding) {
    add_finding(out, *report.finding);
    out += "\n";
  } else {
    out += "No fault found.\n";
  }
  add_coverage(out, report.coverage);
  return out;
}

std::string_view to_string(Cause cause) {
  constexpr std::array<std::string_view, 4> words{"order", "redelivery", "restart", "chance"};
  return words.at(static_cast<std::size_t>(cause));
}

std::string_view to_string(Cure cure) {
  constexpr std::array<std::string_view, 10> words{
      "latest",   "after", "tombstone", "narrower key", "id",
      "sequence", "ties",  "ignore",    "stored state", "deterministic"};
  return words.at(static_cast<std::size_t>(cure));
}

}  // namespace inorder
