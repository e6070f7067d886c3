#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace inorder::rules_file {

/// A TOML value and where it stands: a copy, so that one file alone includes toml++.
struct Node {
  enum class Type : std::uint8_t { table, list, text, integer, boolean, other };

  Type type = Type::other;
  std::string name{};  ///< In its table. An item of a list has the list's.
  std::string text{};
  std::int64_t integer = 0;      ///< Also a boolean.
  std::vector<Node> children{};  ///< In the order written.
  std::size_t line = 1;
  std::size_t last_line = 1;
};

/// Throws a `Mistake` whose offset is its line.
Node parse_toml(std::string_view text);

}  // namespace inorder::rules_file
