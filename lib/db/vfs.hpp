#pragma once

#include <sqlite3.h>

#include <string>
#include <vector>

namespace inorder::db {

/// A read, write or sync that failed.
struct DiskError {
  int status = SQLITE_OK;
  int number = 0;  ///< Its errno, if it had one.
};

/// One connection's layer over the VFS that the app chose. It does three things that SQLite has no
/// call for:
///
///  - It remembers a disk error, which a handler could otherwise catch and hide behind more SQL.
///  - It clears the unused middle of each page that is read from the WAL, which is how every page
///    gets into the file. When SQLite moves rows between pages it can leave copies there, even with
///    `secure_delete`, and they would outlive an `erase`.
///  - It gathers writes to the WAL, where SQLite makes two system calls for each page.
class Vfs : private sqlite3_vfs {
 public:
  /// An empty name is the default VFS. It must outlive the connection.
  /// `gathers` is only for one that syncs each commit, since a failed write shows at the sync.
  Vfs(const std::string& below, bool gathers);
  Vfs(const Vfs&) = delete;
  Vfs& operator=(const Vfs&) = delete;
  ~Vfs();

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The latest, until it is reset.
  DiskError error;

 private:
  struct Calls;
  bool can_gather(sqlite3_file* database) const;

  std::string name_;
  sqlite3_vfs* below_;
  bool knows_pages_ = false;  ///< False whenever the file may have changed.
  bool pages_are_plain_ = false;

  std::vector<char> gathered_;
  int gathered_bytes_ = 0;
  sqlite3_file* gathered_for_ = nullptr;
  sqlite3_int64 gathered_at_ = 0;
};

}  // namespace inorder::db
