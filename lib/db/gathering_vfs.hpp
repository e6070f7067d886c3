#pragma once

// SQLite makes two system calls for each page of a commit. This layer makes one for about thirty.
//
// It holds bytes back only during a `COMMIT`, and only until SQLite writes the frame that marks the
// commit: https://sqlite.org/fileformat.html#the_write_ahead_log. That write sends all, and fails
// if any has failed. So nothing is held when SQLite syncs the WAL or shows the commit to others,
// and no commit has a hole. Files other than a WAL are the lower VFS's own, untouched.

#include <string>

#include "db/stacked_vfs.hpp"

namespace inorder::db {

class GatheringVfs : public StackedVfs {
 public:
  explicit GatheringVfs(const std::string& base);
};

/// The VFS for a connection that writes. It gathers only if the app has named none and the default
/// is SQLite's own, since a cipher's, say, may count on seeing each write as SQLite made it.
std::string vfs_for_writing(const std::string& named);

/// Gathers the writes to a connection's WAL while it lives, if that is on a `GatheringVfs`. Unless
/// the commit has worked by its end, the transaction must be rolled back.
class Gathering {
 public:
  explicit Gathering(sqlite3* handle);
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;
  ~Gathering();

 private:
  sqlite3_file* wal_;
};

}  // namespace inorder::db
