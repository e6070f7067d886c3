#include "storage/gap_waiters.hpp"

#include <algorithm>
#include <tuple>

#include <utility>
#include "storage/codes.hpp"

namespace inorder::storage {
namespace {

constexpr std::size_t most_waiters_a_key = 16;
constexpr std::size_t most_waiter_bytes = std::size_t{4} << 20;
constexpr std::size_t bytes_beside_a_key = 96;

bool is_before(const GapWaiter& a, const GapWaiter& b) {
  return std::tie(a.place, a.ref.ordinal, a.ref.rule) <
         std::tie(b.place, b.ref.ordinal, b.ref.rule);
}

}  // namespace

void GapWaiters::load(std::string_view key, Lowest& known) {
  auto& [waiters, is_all] = known;
  const std::size_t room = waiters.capacity();
  for (db::Rows rows =
           db_.query_written("SELECT coalesce(range_from, version), first, ordinal, rule, place"
                             " FROM inorder_pending_rows WHERE key = ? AND reason =" REASON_GAP
                             "AND place >= x'' ORDER BY place, ordinal, rule",
                             key);
       waiters.size() < most_waiters_a_key && rows.next();) {
    waiters.push_back({rows.integer(0),
                       rows.integer(1),
                       {rows.integer(2), rows.integer(3), Reason::gap},
                       std::string(rows.text(4))});
  }
  is_all = waiters.size() < most_waiters_a_key;
  bytes_ += (waiters.capacity() - room) * sizeof(GapWaiter);
  unwritten_.each_awaiting(key, [&](const Pending& pending) { added(pending); });
}

std::optional<GapWaiter> GapWaiters::lowest(std::string_view key) {
  if (bytes_ > most_waiter_bytes) forget();
  auto found = known_.find(key);
  if (found == known_.end()) {
    found = known_.try_emplace(std::string(key)).first;
    bytes_ += key.size() + bytes_beside_a_key;
  }
  Lowest& known = found->second;
  if (known.waiters.empty() && !known.is_all) load(key, known);
  return known.waiters.empty() ? std::nullopt : std::optional(known.waiters.front());
}

void GapWaiters::added(const Pending& pending) {
  if (pending.reason != Reason::gap || !pending.has_number()) return;
  const auto known = known_.find(pending.key);
  if (known == known_.end()) return;
  auto& [waiters, is_all] = known->second;
  GapWaiter waiter{pending.numbers().first,
                   *pending.first,
                   {pending.ordinal, pending.rule, Reason::gap},
                   pending.place};
  const auto next = std::ranges::upper_bound(waiters, waiter, is_before);
  if (next == waiters.end() && !is_all) return;
  const std::size_t room = waiters.capacity();
  waiters.insert(next, std::move(waiter));
  bytes_ += (waiters.capacity() - room) * sizeof(GapWaiter);
  if (waiters.size() < most_waiters_a_key) return;
  waiters.pop_back();
  is_all = false;
}

void GapWaiters::removed(std::string_view key, Ordinal ordinal, RuleId rule) {
  if (const auto known = known_.find(key); known != known_.end()) {
    std::erase_if(known->second.waiters, [&](const GapWaiter& each) {
      return each.ref.ordinal == ordinal && each.ref.rule == rule;
    });
  }
}

void GapWaiters::forget() {
  if (std::exchange(bytes_, 0) != 0) known_ = TextMap<Lowest>();
}

}  // namespace inorder::storage
