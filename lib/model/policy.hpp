#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "inorder/rule.hpp"

namespace inorder {

inline constexpr std::int64_t default_max_gap = 1'000'000;
inline constexpr Duration default_max_future = std::chrono::hours(24);

/// In words, all that rules which share a key must agree on. It is stored.
std::string describe_ordering(const Policy& policy);

}  // namespace inorder
