#include "engine/crash_marker.hpp"

#include <algorithm>
#include <utility>

#include "os/files.hpp"

namespace inorder::engine {

CrashMarker::CrashMarker(const std::filesystem::path& database)
    : page_(os::beside(database, "-handler"), database),
      marks_(static_cast<Marks*>(page_.data())) {}

void CrashMarker::begin_write() {
  parked_.clear();
  if (marks_ == nullptr) return;
  if (marks_->blamed_count > marks_->blamed.size()) marks_->blamed_count = 0;  // It was harmed.
  if (marks_->running.load() == 0) return;
  marks_->running = 0;
  const std::uint64_t died = std::exchange(marks_->current, 0);
  if (died != std::exchange(marks_->suspect, died)) return;
  marks_->suspect = 0;
  if (marks_->blamed_count < marks_->blamed.size()) ++marks_->blamed_count;
  marks_->blamed[marks_->blamed_count - 1] = died;
}

bool CrashMarker::is_blamed(std::uint64_t run) {
  if (marks_ == nullptr ||
      std::count(marks_->blamed.begin(), marks_->blamed.begin() + marks_->blamed_count, run) == 0) {
    return false;
  }
  parked_.push_back(run);
  return true;
}

void CrashMarker::enter(std::uint64_t run) {
  if (marks_ == nullptr) return;
  marks_->current = run;
  marks_->running.store(1, std::memory_order_release);
}

void CrashMarker::leave() {
  if (marks_ == nullptr) return;
  marks_->running.store(0, std::memory_order_release);
  if (std::exchange(marks_->current, 0) == marks_->suspect) marks_->suspect = 0;
}

void CrashMarker::committed() {
  // The lock has gone, but others change these only after a death.
  for (const std::uint64_t run : parked_) {
    const auto end = marks_->blamed.begin() + marks_->blamed_count;
    const auto left = std::remove(marks_->blamed.begin(), end, run);
    std::fill(left, end, 0);
    marks_->blamed_count = static_cast<std::uint32_t>(left - marks_->blamed.begin());
  }
}

}  // namespace inorder::engine
