#include "worker/group.hpp"

#include <algorithm>
#include <utility>

namespace inorder::worker {
namespace {

/// Whether a commit was refused for what it held. After a fault of the disk its fate is unknown,
/// and running its jobs again could apply them twice.
bool is_refusal(Code code) {
  return code == Code::sql || code == Code::failed || code == Code::bad_call;
}

void share_out(Receipt& receipt, std::span<Job> group) {
  auto next = receipt.events.begin();
  for (Job& job : group) {
    for (Arrival& arrival : job.committed.events) arrival = std::move(*next++);
    job.committed.erasure_pending = receipt.erasure_pending;
  }
}

}  // namespace

std::span<Job> Grouper::front_group(std::span<Job> jobs) const {
  const std::size_t most = std::min(jobs.size(), most_jobs_);
  std::size_t count = 1;
  std::size_t events = jobs.front().load.events;
  while (count < most && events < group_events_) events += jobs[count++].load.events;
  return jobs.first(count);
}

Settled Grouper::settle_front(std::span<Job> jobs) {
  for (;;) {
    const std::span<Job> group = front_group(jobs);
    std::optional<std::size_t> reached;  // The job that is running, or one past the last.
    Result<Receipt> receipt = store_->write([&](Batch& batch) {
      for (reached = 0; *reached < group.size(); ++*reached) {
        Job& job = group[*reached];
        const std::size_t before = batch.arrivals();
        job.body(batch);
        // Sized here, so that nothing can fail between the commit and its report.
        job.committed.events.resize(batch.arrivals() - before);
      }
    });
    if (receipt) {
      share_out(receipt.value(), group);
      most_jobs_ = std::min(most_jobs_, SIZE_MAX / 2) * 2;
      return {.jobs = group};
    }

    if (reached == 0) return {group.first(1), std::move(receipt).error()};
    if (reached && *reached < group.size()) {
      // An earlier job may have broken the transaction, so this one gets a turn at the front.
      most_jobs_ = *reached;
    } else if (reached && group.size() > 1 && is_refusal(receipt.error().code)) {
      most_jobs_ = group.size() / 2;
    } else {
      return {group, std::move(receipt).error()};
    }
  }
}

}  // namespace inorder::worker
