#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "db/connection.hpp"
#include "model/state.hpp"

namespace inorder::storage {

/// The events that began to wait in this write, and are not yet in `inorder_pending_rows`. Most
/// events are only a little early, so they run before the commit and are never written as pending.
class NewWaiters final : public db::Buffer {
 public:
  NewWaiters(db::Connection& db, std::function<void(const Pending&)> insert)
      : Buffer(db, "inorder_pending_rows"), insert_(std::move(insert)) {}

  [[nodiscard]] bool any() const { return has_unwritten(); }

  /// False if it is no plain waiter, and so has to go into the table.
  bool add(const Pending& pending);
  [[nodiscard]] const Pending* find(Ordinal ordinal, RuleId rule) const;
  /// False if it is not here.
  bool remove(Ordinal ordinal, RuleId rule);

  /// Those that wait for this key, or at a gap in it.
  template <class Visit>
  void each_awaiting(std::string_view key, const Visit& visit) {
    if (!any()) return;
    for (auto [at, end] = by_awaited_.equal_range(key); at != end; ++at) visit(*at->second);
  }

  void enter_savepoint() override { in_savepoint_ = true; }
  void leave_savepoint(bool rolled_back) override;
  void clear() override;

 private:
  using ByAwaited = std::multimap<std::string_view, Pending*>;
  struct Waiter {
    Pending pending;
    ByAwaited::iterator listing{};
  };

  [[nodiscard]] bool has_unwritten() const override { return !waiters_.empty() && !are_written_; }
  void write_rows() override;

  std::function<void(const Pending&)> insert_;
  std::map<std::pair<Ordinal, RuleId>, Waiter> waiters_;
  ByAwaited by_awaited_;
  bool in_savepoint_ = false;
  bool are_written_ = false;  ///< Inside the open savepoint.
};

}  // namespace inorder::storage
