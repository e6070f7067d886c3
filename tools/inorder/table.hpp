#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "output.hpp"

namespace inorder::cli {

/// Text that is printable already.
struct Cell {
  Cell(std::string shown, Style in = Style::plain) : text(std::move(shown)), style(in) {}
  Cell(const char* shown) : text(shown) {}

  std::string text;
  Style style = Style::plain;
};

/// Rows in aligned columns. A column with nothing in it is left out.
class Table {
 public:
  /// A heading that starts with `>` aligns its column to the right. Headings may be empty.
  explicit Table(const std::vector<std::string_view>& headings);

  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  void print() const;

 private:
  std::vector<Cell> headings_;
  std::vector<bool> to_right_;
  std::vector<std::vector<Cell>> rows_;
};

/// An empty line, and the title of what follows.
void print_heading(std::string_view title);

/// The commands that a person may want next.
class Advice {
 public:
  /// A command that is here already is not added again.
  void add(std::string command, std::string purpose);
  void print() const;

 private:
  std::vector<std::pair<std::string, std::string>> commands_;
};

}  // namespace inorder::cli
