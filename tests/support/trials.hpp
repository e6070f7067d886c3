#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

namespace inorder::test {

/// How many trials to make, out of `all`. INORDER_FAULTS is `all`, or a multiple of the quick
/// share.
inline std::size_t trials(std::size_t quick, std::size_t all) {
  const char* value = std::getenv("INORDER_FAULTS");
  if (value != nullptr && std::string_view(value) == "all") return all;
  return std::min(all, quick * (value == nullptr ? 1 : std::stoul(value)));
}

/// INORDER_FAULTS_SEED chooses another share.
inline std::uint64_t fault_seed() {
  const char* value = std::getenv("INORDER_FAULTS_SEED");
  return value == nullptr ? 1 : std::stoull(value);
}

/// A check that ends one trial, or one child process, and not the test.
inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

}  // namespace inorder::test
