#pragma once

#include <sqlite3.h>

#include <string>

#include "inorder/event.hpp"

namespace inorder::checking {

/// SQLite's VFS for files in memory, with a clock that stands still. Otherwise a column that
/// defaults to `CURRENT_TIMESTAMP` would differ between runs whenever a second had passed.
class StillVfs : private sqlite3_vfs {
 public:
  explicit StillVfs(Time now);
  StillVfs(const StillVfs&) = delete;
  StillVfs& operator=(const StillVfs&) = delete;
  ~StillVfs();

  /// Unique in the process.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  Time now_;
};

}  // namespace inorder::checking
