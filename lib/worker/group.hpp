#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <thread>

#include "inorder/worker.hpp"

namespace inorder::worker {

/// What a job takes of the queue's room.
struct Load {
  std::size_t events = 0;
  std::size_t bytes = 0;
};

struct Job {
  std::function<void(Batch&)> body{};
  Worker::Done done{};
  Load load{.events = 1};
  std::thread::id submitter = std::this_thread::get_id();
  Committed committed{};
};

/// What became of the first jobs of a list: they all committed, or they all failed.
struct Settled {
  std::span<Job> jobs{};
  std::optional<Error> error{};
};

/// Commits jobs in order, as many together as it can. When a shared write fails, it tries smaller
/// groups until the job at fault stands first or alone.
class Grouper {
 public:
  Grouper(Store& store, std::size_t group_events) : store_(&store), group_events_(group_events) {}

  /// Settles at least one of `jobs`, which must not be empty.
  Settled settle_front(std::span<Job> jobs);

 private:
  [[nodiscard]] std::span<Job> front_group(std::span<Job> jobs) const;

  Store* store_;
  std::size_t group_events_;

  // Shrinks at a failure and doubles at a success, so that many bad jobs cost linear time.
  std::size_t most_jobs_ = SIZE_MAX;
};

}  // namespace inorder::worker
