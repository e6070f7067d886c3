#include "db/stacked_vfs.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <new>

#include "inorder/result.hpp"

namespace inorder::db {

/// The base gets its own pointer, since a cipher's VFS keeps its state behind the struct.
template <auto Method>
void StackedVfs::pass_on() {
  if (base_->*Method == nullptr) return;
  static_cast<sqlite3_vfs*>(this)->*Method = [](sqlite3_vfs* self, auto... arguments) {
    sqlite3_vfs* base = static_cast<StackedVfs*>(self)->base_;
    return (base->*Method)(base, arguments...);
  };
}

sqlite3_vfs* find_vfs(const std::string& name) {
  if (sqlite3_vfs* found = sqlite3_vfs_find(name.empty() ? nullptr : name.c_str())) return found;
  if (sqlite3_initialize() == SQLITE_NOMEM) throw std::bad_alloc();
  throw Exception(Code::bad_call, "SQLite has no VFS named " + name);
}

StackedVfs::StackedVfs(const std::string& purpose, const std::string& base)
    : sqlite3_vfs(), base_(find_vfs(base)) {
  static std::atomic<std::uint64_t> count = 0;
  name_ = "inorder-" + purpose + "-" + std::to_string(++count);
  iVersion = std::min(base_->iVersion, 2);
  szOsFile = base_->szOsFile;
  mxPathname = base_->mxPathname;
  zName = name_.c_str();
  pass_on<&sqlite3_vfs::xOpen>();
  pass_on<&sqlite3_vfs::xDelete>();
  pass_on<&sqlite3_vfs::xAccess>();
  pass_on<&sqlite3_vfs::xFullPathname>();
  pass_on<&sqlite3_vfs::xDlOpen>();
  pass_on<&sqlite3_vfs::xDlError>();
  pass_on<&sqlite3_vfs::xDlSym>();
  pass_on<&sqlite3_vfs::xDlClose>();
  pass_on<&sqlite3_vfs::xRandomness>();
  pass_on<&sqlite3_vfs::xSleep>();
  pass_on<&sqlite3_vfs::xCurrentTime>();
  pass_on<&sqlite3_vfs::xGetLastError>();
  if (iVersion == 2) pass_on<&sqlite3_vfs::xCurrentTimeInt64>();
  sqlite3_vfs_register(this, 0);
}

StackedVfs::~StackedVfs() { sqlite3_vfs_unregister(this); }

}  // namespace inorder::db
