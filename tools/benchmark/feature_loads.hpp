#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace inorder::bench {

/// A rules file that uses one feature, and input of any size for it.
struct FeatureLoad {
  std::string name;
  std::function<std::string(std::int64_t size)> rules;
  std::function<std::string(std::int64_t at, std::int64_t size)> line;
  std::string header{};  ///< Of a table. Empty for JSON.
};

std::vector<FeatureLoad> feature_loads();

}  // namespace inorder::bench
