#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/connection.hpp"
#include "model/state.hpp"
#include "storage/new_waiters.hpp"
#include "text/text.hpp"

namespace inorder::storage {

/// Names one pending verdict, as it stood when it was found.
struct PendingRef {
  Ordinal ordinal = 0;
  RuleId rule = whole_event;
  Reason reason = Reason::none;
};

struct GapWaiter {
  std::int64_t number = 0;  ///< The first that it covers.
  std::int64_t first = 0;   ///< Of its sequence.
  PendingRef ref{};
  std::string place{};
};

/// Keeps in memory the lowest few events that wait at a gap in each sequence, since every number
/// that runs asks who is next. The table of pending verdicts tells it of each change.
class GapWaiters {
 public:
  GapWaiters(db::Connection& db, NewWaiters& unwritten) : db_(db), unwritten_(unwritten) {}

  std::optional<GapWaiter> lowest(std::string_view key);

  void added(const Pending& pending);
  void removed(std::string_view key, Ordinal ordinal, RuleId rule);
  void forget();

 private:
  struct Lowest {
    std::vector<GapWaiter> waiters;  ///< In order. No other waiter is below the last.
    bool is_all = false;
  };

  void load(std::string_view key, Lowest& known);

  db::Connection& db_;
  NewWaiters& unwritten_;
  TextMap<Lowest> known_;
  std::size_t bytes_ = 0;
};

}  // namespace inorder::storage
