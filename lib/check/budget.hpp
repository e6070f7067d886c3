#pragma once

#include <chrono>

#include "inorder/event.hpp"

namespace inorder::checking {

/// Real time, from when it is made.
class Budget {
 public:
  explicit Budget(Duration length) : length_(length) {}

  [[nodiscard]] bool is_spent() const {
    return std::chrono::steady_clock::now() - start_ >= length_;
  }

 private:
  Duration length_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace inorder::checking
