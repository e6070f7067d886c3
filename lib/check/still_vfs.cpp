#include "check/still_vfs.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>

#include "inorder/result.hpp"

namespace inorder::checking {
namespace {

const sqlite3_vfs& memory_vfs() {
  const sqlite3_vfs* found = sqlite3_vfs_find("memdb");
  if (found == nullptr) throw Exception(Code::io, "a check needs an SQLite that has the memdb VFS");
  return *found;
}

std::string new_name() {
  static std::atomic<std::uint64_t> count = 0;
  return "memdb-check-" + std::to_string(++count);
}

}  // namespace

StillVfs::StillVfs(Time now) : sqlite3_vfs(), name_(new_name()), now_(now) {
  {
    // SQLite links its list of VFSs through these structs, under this mutex.
    const sqlite3_vfs& memory = memory_vfs();
    sqlite3_mutex* list = sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_MAIN);
    sqlite3_mutex_enter(list);
    static_cast<sqlite3_vfs&>(*this) = memory;
    sqlite3_mutex_leave(list);
  }
  zName = name_.c_str();
  xCurrentTimeInt64 = [](sqlite3_vfs* self, sqlite3_int64* julian_milliseconds) {
    constexpr std::int64_t unix_epoch = 210'866'760'000'000;
    const Duration since = static_cast<StillVfs*>(self)->now_.time_since_epoch();
    *julian_milliseconds =
        unix_epoch + std::chrono::floor<std::chrono::milliseconds>(since).count();
    return SQLITE_OK;
  };
  sqlite3_vfs_register(this, 0);
}

StillVfs::~StillVfs() { sqlite3_vfs_unregister(this); }

}  // namespace inorder::checking
