#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "db/connection.hpp"
#include "inorder/report.hpp"

namespace inorder::storage {

/// `inorder_values`. Change a field, and the commit saves it. Times are in Unix nanoseconds.
class State {
 public:
  explicit State(db::Connection& db) : db_(db) {}

  void load();
  /// Writes the fields that have changed.
  void save();

  /// For a value that is seldom read, and so has no field.
  std::optional<std::int64_t> find(std::string_view name);
  void put(std::string_view name, std::int64_t value);

  [[nodiscard]] bool is_erasing() const { return erasures > erasures_finished; }

  std::int64_t seed = 0;          ///< Of fingerprints.
  Ordinal format_1_through = 0;   ///< The last event that was logged in format 1.
  Ordinal ids_through = 0;        ///< The tree of ids has the events up to this one.
  Step keys_through = 0;          ///< `inorder_keys` has the moves up to this step.
  Step indexed_through = 0;       ///< The segments and the counts have the steps up to this one.
  Step step_floor = 0;            ///< The last step given out when one was deleted.
  std::int64_t resets = 0;        ///< Tells other processes to drop the watermarks that they cache.
  std::int64_t pruned = 0;        ///< How many events were removed.
  Ordinal forgotten_through = 0;  ///< No id above this ordinal was forgotten.
  std::int64_t dropped = 0;       ///< Of the pruned, how many were forgotten or never in this file.
  Ordinal ordinal_floor = 0;    ///< The last ordinal given out, if the log no longer ends with it.
  std::int64_t is_pruning = 0;  ///< 1 while a round of `keep` is under way.
  Ordinal prune_cursor = 0;     ///< How far the present round of `keep` has come.
  std::int64_t pruned_at = 0;   ///< When the last round ended.

  std::int64_t clock_seen = 0;     ///< About when the last write was.
  std::int64_t times_through = 0;  ///< No watermark of `latest` is a later time.
  std::int64_t dip_ends_at = 0;    ///< When the next dip of the clock ends. 0 if there is none.

  std::int64_t erasures = 0;           ///< How many writes have erased something.
  std::int64_t erasures_copied = 0;    ///< Of those, how many have no stray copies left.
  std::int64_t erasures_finished = 0;  ///< Of those, how many are gone from every file.
  // Not 0 where the next erasure has to copy tables afresh. See `db/text_rows.hpp`.
  std::int64_t log_has_strays = 0;
  std::int64_t pending_has_strays = 0;
  std::int64_t names_have_strays = 0;
  std::int64_t schema_version = 0;  ///< SQLite's, as our last write left it.

 private:
  db::Connection& db_;
  std::vector<std::int64_t> saved_;
};

}  // namespace inorder::storage
