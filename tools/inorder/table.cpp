#include "table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace inorder::cli {

namespace {

/// Columns on a terminal. fmt knows which characters are wide, and shows it by how much it pads.
std::size_t width_of(const std::string& text) {
  return 2 * text.size() - fmt::format("{:{}}", text, text.size()).size();
}

}  // namespace

Table::Table(const std::vector<std::string_view>& headings) {
  for (const std::string_view heading : headings) {
    to_right_.push_back(heading.starts_with('>'));
    headings_.emplace_back(std::string(heading.substr(to_right_.back() ? 1 : 0)), Style::dim);
  }
}

void Table::print() const {
  std::vector<std::size_t> widths(headings_.size());
  for (const std::vector<Cell>& row : rows_) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (row[at].text.empty()) continue;
      widths[at] = std::max({widths[at], width_of(row[at].text), width_of(headings_[at].text)});
    }
  }
  const auto print_row = [&](const std::vector<Cell>& row) {
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (widths[at] == 0) continue;
      const std::string padding(widths[at] - width_of(row[at].text), ' ');
      const std::string text = paint(row[at].style, row[at].text);
      line.append("  ").append(to_right_[at] ? padding + text : text + padding);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) print_line(line);
  };
  print_row(headings_);
  std::ranges::for_each(rows_, print_row);
}

void print_heading(std::string_view title) {
  print_line();
  print_line(paint(Style::bold, title));
}

void Advice::add(std::string command, std::string purpose) {
  const auto same = [&](const auto& known) { return known.first == command; };
  if (std::ranges::any_of(commands_, same)) return;
  commands_.emplace_back(std::move(command), std::move(purpose));
}

void Advice::print() const {
  if (commands_.empty()) return;
  print_heading("Next");
  Table table({"", ""});
  for (const auto& [command, purpose] : commands_) {
    table.add({{command, Style::cyan}, {"# " + purpose, Style::dim}});
  }
  table.print();
}

}  // namespace inorder::cli
