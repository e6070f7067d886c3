#pragma once

#include <optional>

#include "db/connection.hpp"
#include "tables/actions.hpp"
#include "tables/held.hpp"
#include "tables/ids.hpp"
#include "tables/log.hpp"
#include "tables/marks.hpp"
#include "tables/mentions.hpp"
#include "tables/positions.hpp"
#include "tables/pruned_ids.hpp"
#include "tables/rule_names.hpp"
#include "tables/schema.hpp"
#include "tables/sequences.hpp"
#include "tables/state.hpp"
#include "tables/steps.hpp"

namespace inorder::tables {

/// The library's tables on one connection. Use them only inside a `Snapshot`.
struct Tables {
  Tables(db::Connection& connection, const Upkeep& upkeep);
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  /// Writes a little of what is written behind, if that is due. Never inside a savepoint.
  void keep_up();

  /// Like `keep_up`, but only once many steps have passed. It bounds a long write's memory.
  void keep_up_now_and_then();

  /// False if the app's SQL has rolled back the transaction, or to a savepoint before our writes.
  bool is_whole();

  /// True if the next process to open the file would have a long tail to read.
  [[nodiscard]] bool has_long_tail() const;
  void flush();

  db::Connection& db;
  Schema schema{db};
  State state{db};
  RuleNames rules{db};
  Log log{db};
  PrunedIds pruned_ids{db};
  Steps steps{db, state};
  HeldTable held{db};
  Sequences sequences{db};
  Mentions mentions{db, state, steps};
  Positions positions{db};
  Actions actions{db};
  Ids ids;
  Marks marks;

 private:
  friend class Snapshot;
  void refresh();
  void forget();

  std::size_t flush_every_;
  std::optional<std::int64_t> data_version_;
  Step kept_up_at_ = 0;
};

/// One transaction on the tables. Memory follows the commit: it is caught up with other
/// connections at the start, and dropped unless the end is a commit that is known to have worked.
class Snapshot {
 public:
  Snapshot(Tables& tables, db::Access access);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  void commit();

 private:
  Tables& tables_;
  db::Scope scope_;
  bool committed_ = false;
};

}  // namespace inorder::tables
