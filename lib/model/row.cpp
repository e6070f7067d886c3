#include <array>
#include <charconv>

#include "inorder/sql.hpp"

namespace inorder {
namespace {

[[noreturn]] void refuse(std::size_t column, const Row::Cell& cell, const char* wanted) {
  constexpr std::array kinds{"NULL", "an integer", "a real number", "text"};
  throw Exception(Code::sql, "column " + std::to_string(column) + " holds " +
                                 kinds.at(cell.index()) + ", not " + wanted);
}

}  // namespace

std::int64_t Row::integer(std::size_t column) const {
  const Cell& cell = cells_.at(column);
  if (const auto* number = std::get_if<std::int64_t>(&cell)) return *number;
  refuse(column, cell, "an integer");
}

double Row::real(std::size_t column) const {
  const Cell& cell = cells_.at(column);
  if (const auto* number = std::get_if<double>(&cell)) return *number;
  if (const auto* number = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*number);
  refuse(column, cell, "a number");
}

std::string Row::text(std::size_t column) const {
  const Cell& cell = cells_.at(column);
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* number = std::get_if<std::int64_t>(&cell)) return std::to_string(*number);
  if (const auto* number = std::get_if<double>(&cell)) {
    std::array<char, 32> digits{};
    return {digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), *number).ptr};
  }
  refuse(column, cell, "text");
}

}  // namespace inorder
