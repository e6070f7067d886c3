#pragma once

#include <sqlite3.h>

#include <string>

#include "db/stacked_vfs.hpp"
#include "inorder/event.hpp"

namespace inorder::db {

/// Another VFS with a clock that can be set. SQLite asks the VFS for `CURRENT_TIMESTAMP` and 'now'.
class ClockVfs : public StackedVfs {
 public:
  /// `base` is a VFS's name, or empty for the default one.
  explicit ClockVfs(const std::string& base);

  /// While this lives, SQL's time is whatever `now` holds. Otherwise it is the system's.
  class Reading {
   public:
    Reading(ClockVfs& vfs, const Time& now) : vfs_(vfs) { vfs_.now_ = &now; }
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;
    ~Reading() { vfs_.now_ = nullptr; }

   private:
    ClockVfs& vfs_;
  };

 private:
  const Time* now_ = nullptr;
};

/// A time as a VFS gives it.
sqlite3_int64 julian_milliseconds(Time time);

}  // namespace inorder::db
