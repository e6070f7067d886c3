#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace inorder::test {

/// The items shuffled, with every third one there twice.
template <class T>
std::vector<T> disordered(std::vector<T> items, unsigned seed) {
  const std::size_t count = items.size();
  for (std::size_t index = 0; index < count; index += 3) items.push_back(items[index]);
  std::ranges::shuffle(items, std::mt19937(seed));
  return items;
}

inline std::string joined(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

}  // namespace inorder::test
