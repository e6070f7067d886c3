#include "db/gathering_vfs.hpp"

#include <array>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

#include <memory>
#include "db/wal.hpp"

namespace inorder::db {
namespace {

/// SQLite's own VFS takes less than 128 KiB in one write. It is more than the largest page.
constexpr int most_gathered_bytes = 124 << 10;
constexpr int frame_header_bytes = 24;
/// Where a frame's header has the size of the database, if the frame ends a commit, and else 0.
constexpr int commit_size_at = 4;

/// The lower VFS's file lies right behind it.
struct alignas(8) GatheredWal : sqlite3_file {
  std::unique_ptr<std::array<char, most_gathered_bytes>> held{};
  sqlite3_int64 held_at = 0;
  int held_bytes = 0;
  bool is_gathering = false;
  bool next_page_commits = false;
  /// Of held bytes. Until the `Gathering` ends, every read, write and sync fails with it.
  int failure = SQLITE_OK;

  static GatheredWal& of(sqlite3_file* file) { return *static_cast<GatheredWal*>(file); }
  sqlite3_file* below() { return reinterpret_cast<sqlite3_file*>(this + 1); }

  int send() {
    if (const int size = std::exchange(held_bytes, 0); size != 0)
      failure = below()->pMethods->xWrite(below(), held->data(), size, held_at);
    return failure;
  }
};

template <auto Method, class... Arguments>
int call_below(sqlite3_file* file, Arguments... arguments) {
  sqlite3_file* below = GatheredWal::of(file).below();
  return (below->pMethods->*Method)(below, arguments...);
}

/// For the calls that must find the file as SQLite has left it.
template <auto Method, class... Arguments>
int send_and_call(sqlite3_file* file, Arguments... arguments) {
  const int status = GatheredWal::of(file).send();
  return status != SQLITE_OK ? status : call_below<Method>(file, arguments...);
}

int write_wal(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 at) {
  GatheredWal& wal = GatheredWal::of(file);
  if (!wal.is_gathering || wal.failure != SQLITE_OK)
    return send_and_call<&sqlite3_io_methods::xWrite>(file, bytes, size, at);
  if (at != wal.held_at + wal.held_bytes || size > most_gathered_bytes - wal.held_bytes) {
    if (const int status = wal.send(); status != SQLITE_OK) return status;
    wal.held_at = at;
  }
  std::memcpy(wal.held->data() + wal.held_bytes, bytes, static_cast<std::size_t>(size));
  wal.held_bytes += size;
  if (wal.next_page_commits) {
    wal.is_gathering = false;
    return wal.send();
  }
  wal.next_page_commits =
      size == frame_header_bytes &&
      boost::endian::load_big_u32(static_cast<const unsigned char*>(bytes) + commit_size_at) != 0;
  return SQLITE_OK;
}

int close_wal(sqlite3_file* file) {
  const int status = call_below<&sqlite3_io_methods::xClose>(file);
  std::destroy_at(&GatheredWal::of(file));
  return status;
}

/// Shared memory and mapping belong to the database's file, so a WAL needs only the first version.
constexpr sqlite3_io_methods gathered_methods = [] {
  using Io = sqlite3_io_methods;
  Io methods{};
  methods.iVersion = 1;
  methods.xClose = close_wal;
  methods.xRead = send_and_call<&Io::xRead>;
  methods.xWrite = write_wal;
  methods.xTruncate = send_and_call<&Io::xTruncate>;
  methods.xSync = send_and_call<&Io::xSync>;
  methods.xFileSize = send_and_call<&Io::xFileSize>;
  methods.xLock = call_below<&Io::xLock>;
  methods.xUnlock = call_below<&Io::xUnlock>;
  methods.xCheckReservedLock = call_below<&Io::xCheckReservedLock>;
  methods.xFileControl = call_below<&Io::xFileControl>;
  methods.xSectorSize = call_below<&Io::xSectorSize>;
  methods.xDeviceCharacteristics = call_below<&Io::xDeviceCharacteristics>;
  return methods;
}();

int open_wal(sqlite3_vfs* base, const char* name, sqlite3_file* file, int flags, int* given) try {
  file->pMethods = nullptr;
  auto held = std::make_unique_for_overwrite<std::array<char, most_gathered_bytes>>();
  auto* wal = new (file) GatheredWal{{nullptr}};
  wal->below()->pMethods = nullptr;
  const int status = base->xOpen(base, name, wal->below(), flags, given);
  // SQLite closes a file that has methods, even if it failed to open.
  if (wal->below()->pMethods == nullptr) return status;
  wal->held = std::move(held);
  wal->pMethods = &gathered_methods;
  return status;
} catch (const std::bad_alloc&) {
  return SQLITE_NOMEM;
}

}  // namespace

GatheringVfs::GatheringVfs(const std::string& base) : StackedVfs("gathering", base) {
  szOsFile += static_cast<int>(sizeof(GatheredWal));
  xOpen = [](sqlite3_vfs* self, const char* name, sqlite3_file* file, int flags, int* given) {
    sqlite3_vfs* below = static_cast<GatheringVfs*>(self)->base();
    return (flags & SQLITE_OPEN_WAL) != 0 ? open_wal(below, name, file, flags, given)
                                          : below->xOpen(below, name, file, flags, given);
  };
}

std::string vfs_for_writing(const std::string& named) {
  if (!named.empty()) return named;
  const sqlite3_vfs* usual = find_vfs(named);
  if (const std::string_view name = usual->zName; name != "unix" && name != "win32") return named;
  // Never destroyed, since a store may be closed after any other static object has been.
  static const auto* const gathering = new GatheringVfs(named);
  return gathering->base() == usual ? gathering->name() : named;
}

Gathering::Gathering(sqlite3* handle) : wal_(open_file(handle, SQLITE_FCNTL_JOURNAL_POINTER)) {
  if (wal_ != nullptr && wal_->pMethods != &gathered_methods) wal_ = nullptr;
  if (wal_ != nullptr) GatheredWal::of(wal_).is_gathering = true;
}

Gathering::~Gathering() {
  if (wal_ == nullptr) return;
  GatheredWal& wal = GatheredWal::of(wal_);
  wal.is_gathering = wal.next_page_commits = false;
  wal.held_bytes = 0;
  wal.failure = SQLITE_OK;
}

}  // namespace inorder::db
