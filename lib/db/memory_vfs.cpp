#include "db/memory_vfs.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace inorder::db {
namespace {

constexpr std::size_t chunk_bytes = 32768;  // Also the size of a region of shared memory.
using Chunks = std::deque<std::array<char, chunk_bytes>>;

/// How many share a lock, or -1 if one has it alone.
using Holders = int;

struct Content {
  std::mutex mutex;
  Chunks chunks;
  sqlite3_int64 size = 0;
  Chunks shared_memory;
  std::array<Holders, SQLITE_SHM_NLOCK> wal_locks{};
};

struct MemoryFile : sqlite3_file {
  std::shared_ptr<Content> content;
  std::array<bool, SQLITE_SHM_NLOCK> holds{};
};

/// A WAL and a journal are open for as long as they matter, so no name needs to keep its file.
std::shared_ptr<Content> content_named(const char* name, bool create) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Content>> named;
  if (name == nullptr) return std::make_shared<Content>();
  const std::lock_guard lock(mutex);
  std::erase_if(named, [](const auto& each) { return each.second.expired(); });
  std::shared_ptr<Content> content = named[name].lock();
  if (!content && create) named[name] = content = std::make_shared<Content>();
  return content;
}

/// Runs `work` with the file's content locked. Nothing but memory can fail.
template <class Work>
int with(sqlite3_file* file, const Work& work) {
  try {
    Content& content = *static_cast<MemoryFile*>(file)->content;
    const std::lock_guard lock(content.mutex);
    return work(content);
  } catch (...) {
    return SQLITE_IOERR_NOMEM;
  }
}

/// Calls `copy` with each piece of a range: where it is stored, where it is in the range, its size.
template <class Copy>
void each_piece(Content& content, sqlite3_int64 from, sqlite3_int64 to, const Copy& copy) {
  constexpr sqlite3_int64 whole = chunk_bytes;
  for (sqlite3_int64 at = from, size = 0; at < to; at += size) {
    size = std::min(to - at, whole - at % whole);
    copy(content.chunks[static_cast<std::size_t>(at / whole)].data() + at % whole, at - from, size);
  }
}

void resize(Content& content, sqlite3_int64 size) {
  each_piece(content, size, content.size, [](char* at, auto, auto n) { std::fill_n(at, n, 0); });
  content.chunks.resize(static_cast<std::size_t>((size + chunk_bytes - 1) / chunk_bytes));
  content.size = size;
}

int read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 from) {
  return with(file, [&](Content& content) {
    auto* out = static_cast<char*>(bytes);
    const bool is_short = from + size > content.size;
    if (is_short) std::fill_n(out, size, 0);
    each_piece(content, from, std::min(from + size, content.size),
               [&](const char* at, auto done, auto n) { std::copy_n(at, n, out + done); });
    return is_short ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
  });
}

int write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 from) {
  return with(file, [&](Content& content) {
    if (from + size > content.size) resize(content, from + size);
    each_piece(content, from, from + size, [&](char* at, auto done, auto n) {
      std::copy_n(static_cast<const char*>(bytes) + done, n, at);
    });
    return SQLITE_OK;
  });
}

int map_shared(sqlite3_file* file, int region, int /*size*/, int extend, volatile void** found) {
  return with(file, [&](Content& content) {
    Chunks& regions = content.shared_memory;
    if (extend != 0 && region >= std::ssize(regions)) regions.resize(region + 1);
    *found = region < std::ssize(regions) ? regions[region].data() : nullptr;
    return SQLITE_OK;
  });
}

int lock_shared(sqlite3_file* file, int first, int count, int flags) {
  auto& holds = static_cast<MemoryFile*>(file)->holds;
  const bool wanted = (flags & SQLITE_SHM_LOCK) != 0;
  const bool alone = (flags & SQLITE_SHM_EXCLUSIVE) != 0;
  return with(file, [&](Content& content) {
    const auto is_taken = [&](Holders holders) { return alone ? holders != 0 : holders < 0; };
    if (wanted && std::any_of(content.wal_locks.begin() + first,
                              content.wal_locks.begin() + first + count, is_taken)) {
      return SQLITE_BUSY;
    }
    for (int lock = first; lock < first + count; ++lock) {
      if (std::exchange(holds[lock], wanted) != wanted)
        content.wal_locks[lock] += wanted == alone ? -1 : 1;
    }
    return SQLITE_OK;
  });
}

constexpr sqlite3_io_methods methods{
    .iVersion = 2,
    .xClose =
        [](sqlite3_file* file) {
          static_cast<MemoryFile*>(file)->content.reset();
          return SQLITE_OK;
        },
    .xRead = read,
    .xWrite = write,
    .xTruncate =
        [](sqlite3_file* file, sqlite3_int64 size) {
          return with(file, [&](Content& content) {
            resize(content, size);
            return SQLITE_OK;
          });
        },
    .xSync = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xFileSize =
        [](sqlite3_file* file, sqlite3_int64* size) {
          return with(file, [&](Content& content) {
            *size = content.size;
            return SQLITE_OK;
          });
        },
    // A WAL has locks of its own. Of these, only the one that tells the last to close is needed.
    .xLock =
        [](sqlite3_file* file, int level) {
          const bool is_shared = static_cast<MemoryFile*>(file)->content.use_count() > 1;
          return level == SQLITE_LOCK_EXCLUSIVE && is_shared ? SQLITE_BUSY : SQLITE_OK;
        },
    .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xCheckReservedLock = [](sqlite3_file*, int* reserved) { return *reserved = SQLITE_OK; },
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 512; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = map_shared,
    .xShmLock = lock_shared,
    .xShmBarrier = [](sqlite3_file* file) { with(file, [](Content&) { return SQLITE_OK; }); },
    .xShmUnmap = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xFetch = nullptr,
    .xUnfetch = nullptr,
};

int open_in_memory(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* place, int flags,
                   int* given) try {
  auto* file = new (place) MemoryFile{{nullptr}, nullptr};
  file->content = content_named(name, (flags & SQLITE_OPEN_CREATE) != 0);
  if (!file->content) return SQLITE_CANTOPEN;
  file->pMethods = &methods;
  if (given != nullptr) *given = flags;
  return SQLITE_OK;
} catch (...) {
  return SQLITE_NOMEM;
}

}  // namespace

const char* memory_vfs() {
  static sqlite3_vfs vfs;
  static std::once_flag once;
  std::call_once(once, [] {
    // The clock and the random numbers are those of SQLite's own.
    const sqlite3_vfs* memdb = sqlite3_vfs_find("memdb");
    if (memdb == nullptr) throw std::bad_alloc();
    vfs = *memdb;
    vfs.zName = "memdb-with-wal";
    vfs.szOsFile = sizeof(MemoryFile);
    vfs.xOpen = open_in_memory;
    vfs.xDelete = [](sqlite3_vfs*, const char*, int) { return SQLITE_OK; };
    sqlite3_vfs_register(&vfs, 0);
  });
  return vfs.zName;
}

}  // namespace inorder::db
