#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace inorder::test {

/// True with INORDER_FAULTS=all, which tries every fault and not only a quick share.
inline bool tries_every_fault() {
  const char* value = std::getenv("INORDER_FAULTS");
  return value != nullptr && std::string_view(value) == "all";
}

/// INORDER_FAULTS_SEED chooses another share.
inline std::uint64_t fault_seed() {
  const char* value = std::getenv("INORDER_FAULTS_SEED");
  return value == nullptr ? 1 : std::stoull(value);
}

}  // namespace inorder::test
