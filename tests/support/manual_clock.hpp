#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "inorder/event.hpp"

namespace inorder::test {

inline constexpr Time start_time = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

/// A clock that moves only when told to. It must outlive the stores that read it.
class ManualClock {
 public:
  void set(Time time) { now_ = time; }
  void pass(Duration duration) { now_ = now_.load() + duration; }
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] std::function<Time()> reader() const {
    return [this] { return now(); };
  }

 private:
  std::atomic<Time> now_{start_time};
};

}  // namespace inorder::test
