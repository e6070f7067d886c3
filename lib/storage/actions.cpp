#include "storage/actions.hpp"

#include <algorithm>

#include "storage/columns.hpp"
#include "storage/timeline.hpp"

namespace inorder::storage {

void Actions::add(const Action& action) {
  db_.run("INSERT INTO inorder_actions VALUES (NULL, ?, ?, ?, ?, ?, ?)", action.at, action.name,
          or_null(action.key), or_null(action.ordinal), or_null(action.rule),
          or_null(action.detail));
}

void Actions::clear() { db_.run("DELETE FROM inorder_actions"); }

std::int64_t Actions::remove(Time before, std::size_t limit) {
  const std::int64_t entries = Timeline(db_).prune(before, limit);
  // The erasure of a key stays, since a restore needs it to reach events that were pruned first.
  const std::int64_t actions = db_.run(
      "DELETE FROM inorder_actions WHERE at < ? AND number IN"
      " (SELECT number FROM inorder_actions WHERE action != 'erase' OR key IS NULL"
      "  ORDER BY number LIMIT ?)",
      before, as_limit(limit));
  return std::max(entries, actions);
}

}  // namespace inorder::storage
