#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fields.hpp"
#include "inorder/key.hpp"

namespace inorder::rules_file {

/// Where a rule finds an event's version.
struct Terms {
  /// Throws a `Mistake` that names the field.
  [[nodiscard]] Version read(const Fields& values) const;

  std::vector<Field> fields{};
  bool first_is_time = false;
  std::vector<std::string> rank{};  ///< From lowest to highest.
};

}  // namespace inorder::rules_file
