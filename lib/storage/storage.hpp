#pragma once

#include <optional>

#include "db/connection.hpp"
#include "db/transaction.hpp"
#include "storage/actions.hpp"
#include "storage/clock_records.hpp"
#include "storage/deadlines.hpp"
#include "storage/expired.hpp"
#include "storage/ids.hpp"
#include "storage/journal.hpp"
#include "storage/log.hpp"
#include "storage/pending.hpp"
#include "storage/positions.hpp"
#include "storage/pruned_ids.hpp"
#include "storage/rule_names.hpp"
#include "storage/schema.hpp"
#include "storage/sequences.hpp"
#include "storage/state.hpp"
#include "storage/watermarks.hpp"

namespace inorder::storage {

/// The library's tables on one connection. Use them only inside a `Snapshot`.
struct Storage {
  Storage(db::Connection& connection, const Upkeep& upkeep);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// Writes a little of what is written behind, if that is due. Never inside a savepoint.
  void keep_up();

  /// Like `keep_up`, but only once many steps have passed. It bounds a long write's memory.
  void keep_up_now_and_then();

  /// False if the app's SQL has rolled back the transaction, or to a savepoint before our writes.
  bool is_whole();

  /// True if the next process to open the file would have a long tail to read.
  [[nodiscard]] bool has_long_tail() const;
  void flush();

  /// Removes all else that has such a key or name, once its events have gone. Returns how many ids
  /// of pruned events that was.
  std::int64_t forget_names(const KeyRange& keys);

  /// Copies afresh the tables that may hold stray copies of erased text. Under `db::BulkWork`.
  void remove_strays();
  [[nodiscard]] bool has_strays() const;

  /// Since our last transaction, whether or not that committed.
  bool have_others_written() { return db.number("PRAGMA data_version") != last_data_version_; }
  /// True once after the file's schema has changed, as it does when a backup is restored into it.
  bool take_schema_change() { return std::exchange(schema_changed_, false); }

  db::Connection& db;
  Schema schema{db};
  State state{db};
  RuleNames rules{db};
  Details details{db, state};
  Journal journal{db, state, details};
  Log log{db, state, journal};
  PrunedIds pruned_ids{db};
  PendingTable pending{db, state, details};
  Deadlines deadlines{db};
  ClockRecords clock{db};
  Expired expired{db};
  Sequences sequences{db};

  Positions positions{db};
  Actions actions{db};
  Ids ids;
  Watermarks watermarks;

 private:
  friend class Snapshot;
  std::vector<std::string> tables_with(std::string_view column);
  void refresh();
  void forget();

  std::size_t flush_every_;
  std::optional<std::int64_t> data_version_;
  std::optional<std::int64_t> schema_version_;
  std::optional<std::int64_t> last_data_version_;
  bool schema_changed_ = false;
  bool lost_writes_ = false;
  Step kept_up_at_ = 0;
};

/// One transaction on the tables. Memory follows the commit: it is caught up with other
/// connections at the start, and dropped unless the end is a commit that is known to have worked.
class Snapshot {
 public:
  Snapshot(Storage& storage, db::Access access);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  void commit();

 private:
  Storage& storage_;
  db::Access access_;
  db::Scope scope_;
  bool committed_ = false;
};

}  // namespace inorder::storage
