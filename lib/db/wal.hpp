#pragma once

#include <functional>
#include <optional>

#include "db/connection.hpp"

namespace inorder::db {

/// Puts a file in WAL mode, unless it is in memory.
void use_wal(Connection& db);

/// Looks after a writer's WAL.
///
/// SQLite before 3.51.3 can lose a commit if one connection checkpoints while another resets the
/// WAL. A reset needs the write lock, so we checkpoint only while we hold it: on a second
/// connection, since the one that holds the lock cannot.
class Wal {
 public:
  Wal(Connection& writer, const Options& options);
  Wal(const Wal&) = delete;
  Wal& operator=(const Wal&) = delete;
  ~Wal();

  /// Checkpoints if the WAL has grown long, or makes room in it. Call it after each commit.
  void tend();

  /// Leaves in the WAL nothing but what `write` then commits. False if a reader prevents that.
  bool empty_out(const std::function<void()>& write);

 private:
  /// The length of the WAL in pages, if all of it is now in the file.
  std::optional<int> checkpoint();

  bool has_many_new_pages(int written);
  void grow_ahead();
  std::int64_t bytes_for(int pages);

  Connection& writer_;
  const Options& options_;
  std::optional<Connection> second_;
  int pages_ = 0;      ///< In the WAL after our last commit.
  int tried_at_ = 0;   ///< What that was at the last checkpoint.
  int tended_at_ = 0;  ///< And at the last call of `tend`.
  int room_ = 0;       ///< How many pages the WAL's file is thought to have room for.
};

}  // namespace inorder::db
