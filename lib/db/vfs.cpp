#include "db/vfs.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <utility>

#include "db/format.hpp"
#include "inorder/result.hpp"

namespace inorder::db {

/// SQLite's own VFS takes less than 128 KiB in one write.
constexpr std::size_t most_gathered_bytes = std::size_t{124} << 10;

struct Vfs::Calls {
  /// Lies behind the lower VFS's own file object. That object keeps its address, since a VFS may
  /// get from a WAL to its database through SQLite.
  struct File : sqlite3_io_methods {
    const sqlite3_io_methods* below;
    Vfs* vfs;
    sqlite3_file* database;  ///< Set for a WAL.
  };

  static const File& of(sqlite3_file* file) { return *static_cast<const File*>(file->pMethods); }

  static int file_offset(const sqlite3_vfs& below) { return (below.szOsFile + 7) / 8 * 8; }

  template <auto method, class Answer, class... Args>
  static Answer pass_on(sqlite3_vfs* self, Args... args) {
    sqlite3_vfs* below = static_cast<Vfs*>(self)->below_;
    return (below->*method)(below, args...);
  }

  template <auto... methods>
  static void pass_all_on(sqlite3_vfs& self, const sqlite3_vfs& below) {
    ((below.*methods != nullptr ? void(self.*methods = pass_on<methods>) : void()), ...);
  }

  static int noted(sqlite3_file* file, int status) {
    if (status == SQLITE_OK || status == SQLITE_IOERR_SHORT_READ) return status;
    DiskError& error = of(file).vfs->error = {status};
    file->pMethods->xFileControl(file, SQLITE_FCNTL_LAST_ERRNO, &error.number);
    return status;
  }

  template <auto method, class... Args>
  static int change(sqlite3_file* file, Args... args) {
    of(file).vfs->knows_pages_ = false;
    return noted(file, (of(file).below->*method)(file, args...));
  }

  static int write_gathered(Vfs& vfs) {
    const int size = std::exchange(vfs.gathered_bytes_, 0);
    if (size == 0) return SQLITE_OK;
    return change<&sqlite3_io_methods::xWrite>(
        vfs.gathered_for_, static_cast<const void*>(vfs.gathered_.data()), size, vfs.gathered_at_);
  }

  /// For the calls that must find a file as SQLite has left it.
  template <auto call, class... Args>
  static int after_gathered(sqlite3_file* file, Args... args) {
    Vfs& vfs = *of(file).vfs;
    const int status = file == vfs.gathered_for_ ? write_gathered(vfs) : SQLITE_OK;
    return status != SQLITE_OK ? status : call(file, args...);
  }

  static int gather(sqlite3_file* wal, const void* bytes, int size, sqlite3_int64 at) {
    Vfs& vfs = *of(wal).vfs;
    if (wal != vfs.gathered_for_ || at != vfs.gathered_at_ + vfs.gathered_bytes_ ||
        size > std::ssize(vfs.gathered_) - vfs.gathered_bytes_) {
      if (const int status = write_gathered(vfs); status != SQLITE_OK) return status;
      vfs.gathered_for_ = wal;
      vfs.gathered_at_ = at;
    }
    if (size > std::ssize(vfs.gathered_))
      return change<&sqlite3_io_methods::xWrite>(wal, bytes, size, at);
    std::memcpy(vfs.gathered_.data() + vfs.gathered_bytes_, bytes, static_cast<std::size_t>(size));
    vfs.gathered_bytes_ += size;
    return SQLITE_OK;
  }

  static int size(sqlite3_file* file, sqlite3_int64* bytes) {
    return of(file).below->xFileSize(file, bytes);
  }

  /// SQLite passes this on its way to showing a commit to others.
  static void barrier(sqlite3_file* file) {
    write_gathered(*of(file).vfs);
    of(file).below->xShmBarrier(file);
  }

  static int lock(sqlite3_file* file, int first, int count, int flags) {
    // What is left at an unlock was rolled back, and its place is about to be another writer's.
    write_gathered(*of(file).vfs);
    of(file).vfs->knows_pages_ = false;
    return of(file).below->xShmLock(file, first, count, flags);
  }

  static int study_pages(sqlite3_file* wal, int page_bytes) {
    sqlite3_file* database = of(wal).database;
    format::Header header{};
    sqlite3_int64 file_bytes = 0;
    sqlite3_int64 wal_bytes = 0;
    int status = database->pMethods->xRead(database, header.data(), header.size(), 0);
    if (status == SQLITE_OK || status == SQLITE_IOERR_SHORT_READ) {
      status = database->pMethods->xFileSize(database, &file_bytes);
    }
    if (status == SQLITE_OK) status = wal->pMethods->xFileSize(wal, &wal_bytes);
    Vfs& vfs = *of(wal).vfs;
    vfs.knows_pages_ = status == SQLITE_OK;
    vfs.pages_are_plain_ = format::has_plain_pages(header, (file_bytes + wal_bytes) / page_bytes);
    return status;
  }

  static int read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 at) {
    const File& ours = of(file);
    int status = noted(file, ours.below->xRead(file, bytes, size, at));
    if (status != SQLITE_OK || ours.database == nullptr || !format::is_page_of_wal(at, size)) {
      return status;
    }
    if (!ours.vfs->knows_pages_) status = study_pages(file, size);
    if (status == SQLITE_OK && ours.vfs->pages_are_plain_) {
      format::clear_unused({static_cast<unsigned char*>(bytes), static_cast<std::size_t>(size)});
    }
    return status;
  }

  static int open(sqlite3_vfs* self, const char* name, sqlite3_file* file, int flags, int* given) {
    Vfs* vfs = static_cast<Vfs*>(self);
    const int status = vfs->below_->xOpen(vfs->below_, name, file, flags, given);
    // SQLite often tries to open a file that need not be there, but not a temporary one.
    if (status != SQLITE_OK && name == nullptr) vfs->error = {status};
    if (status != SQLITE_OK) return status;

    File* ours = new (reinterpret_cast<std::byte*>(file) + file_offset(*vfs->below_))
        File{*file->pMethods, file->pMethods, vfs,
             (flags & SQLITE_OPEN_WAL) != 0 ? sqlite3_database_file_object(name) : nullptr};
    ours->xRead = read;
    ours->xWrite = change<&sqlite3_io_methods::xWrite>;
    ours->xTruncate = change<&sqlite3_io_methods::xTruncate>;
    ours->xSync = change<&sqlite3_io_methods::xSync>;
    if (ours->iVersion >= 2 && ours->xShmLock != nullptr) {
      ours->xShmLock = lock;
      ours->xShmBarrier = barrier;
    }
    if (vfs->can_gather(ours->database)) {
      ours->xWrite = gather;
      ours->xRead = after_gathered<read>;
      ours->xTruncate = after_gathered<change<&sqlite3_io_methods::xTruncate, sqlite3_int64>>;
      ours->xSync = after_gathered<change<&sqlite3_io_methods::xSync, int>>;
      ours->xFileSize = after_gathered<size>;
    }
    file->pMethods = ours;
    return SQLITE_OK;
  }
};

bool Vfs::can_gather(sqlite3_file* database) const {
  // On other devices SQLite pads a commit, and writes the end of that after the sync.
  return !gathered_.empty() && database != nullptr &&
         (database->pMethods->xDeviceCharacteristics(database) &
          SQLITE_IOCAP_POWERSAFE_OVERWRITE) != 0;
}

Vfs::Vfs(const std::string& below, bool gathers)
    : sqlite3_vfs(),
      below_(sqlite3_vfs_find(below.empty() ? nullptr : below.c_str())),
      gathered_(gathers ? most_gathered_bytes : 0) {
  if (below_ == nullptr) throw Exception(Code::bad_call, "SQLite has no VFS named " + below);
  static std::atomic<std::uint64_t> count;
  name_ = "inorder-" + std::to_string(++count);

  iVersion = std::min(below_->iVersion, 2);
  szOsFile = Calls::file_offset(*below_) + static_cast<int>(sizeof(Calls::File));
  mxPathname = below_->mxPathname;
  zName = name_.c_str();
  xOpen = Calls::open;
  using V = sqlite3_vfs;
  Calls::pass_all_on<&V::xDelete, &V::xAccess, &V::xFullPathname, &V::xDlOpen, &V::xDlError,
                     &V::xDlSym, &V::xDlClose, &V::xRandomness, &V::xSleep, &V::xCurrentTime,
                     &V::xGetLastError>(*this, *below_);
  if (iVersion == 2) Calls::pass_all_on<&V::xCurrentTimeInt64>(*this, *below_);
  sqlite3_vfs_register(this, 0);
}

Vfs::~Vfs() { sqlite3_vfs_unregister(this); }

}  // namespace inorder::db
