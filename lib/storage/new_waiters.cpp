#include "storage/new_waiters.hpp"

#include <cassert>

namespace inorder::storage {
namespace {

constexpr std::size_t most_new_waiters = 1024;

}  // namespace

bool NewWaiters::add(const Pending& pending) {
  assert(!in_savepoint_);  // A handler changes no verdict.
  const bool is_plain =
      pending.verdict == Verdict::waiting && !pending.flags.is_watching() && pending.detail.empty();
  if (!is_plain || !db_.may_buffer()) return false;
  if (waiters_.size() >= most_new_waiters) write();
  Waiter& added =
      waiters_.emplace(std::pair(pending.ordinal, pending.rule), Waiter{pending}).first->second;
  const std::string& awaited =
      pending.reason == Reason::gap ? added.pending.key : added.pending.waits_for;
  added.listing = by_awaited_.emplace(awaited, &added.pending);
  return true;
}

const Pending* NewWaiters::find(Ordinal ordinal, RuleId rule) const {
  const auto found = waiters_.find({ordinal, rule});
  return found != waiters_.end() ? &found->second.pending : nullptr;
}

bool NewWaiters::remove(Ordinal ordinal, RuleId rule) {
  assert(!in_savepoint_);
  const auto found = waiters_.find({ordinal, rule});
  if (found == waiters_.end()) return false;
  by_awaited_.erase(found->second.listing);
  waiters_.erase(found);
  return true;
}

void NewWaiters::write_rows() {
  for (const auto& each : waiters_) insert_(each.second.pending);
  are_written_ = true;
  if (!in_savepoint_) clear();
}

void NewWaiters::leave_savepoint(bool rolled_back) {
  in_savepoint_ = false;
  if (std::exchange(are_written_, false) && !rolled_back) clear();
}

void NewWaiters::clear() {
  by_awaited_.clear();
  waiters_.clear();
  in_savepoint_ = are_written_ = false;
}

}  // namespace inorder::storage
