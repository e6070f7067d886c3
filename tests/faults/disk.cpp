#include "faults/disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "faults/fault.hpp"

namespace inorder::test {
namespace {

constexpr std::size_t sector = 512;

Disk* the_disk = nullptr;

sqlite3_vfs* real_vfs() { return sqlite3_vfs_find(nullptr); }

/// The disk's own book-keeping must neither fail nor be counted.
class Unarmed {
 public:
  Unarmed() = default;
  Unarmed(const Unarmed&) = delete;
  Unarmed& operator=(const Unarmed&) = delete;
  ~Unarmed() { fault.armed = was_; }

 private:
  bool was_ = std::exchange(fault.armed, false);
};

}  // namespace

/// What SQLite and the C library call.
struct DiskCalls {
  struct Open {
    sqlite3_io_methods methods;
    const sqlite3_io_methods* real;
    std::string name;
    std::shared_ptr<Disk::File> file;
    bool syncs_folder;  ///< SQLite does so with the first sync of a journal or a WAL.
    int chunk = 0;      ///< What a hint of its size is rounded up to.
  };

  static inline std::map<sqlite3_file*, Open> opened;

  /// Empty for a file that is not in the folder.
  static std::string name_of(const char* path) {
    if (the_disk == nullptr || path == nullptr) return {};
    const std::filesystem::path whole(path);
    return whole.parent_path() == the_disk->folder_.path() ? whole.filename() : "";
  }

  static int open(sqlite3_vfs* /*ours*/, const char* path, sqlite3_file* file, int flags,
                  int* given) {
    file->pMethods = nullptr;
    if (fault.strikes(Call::open)) return SQLITE_CANTOPEN;
    const int status = real_vfs()->xOpen(real_vfs(), path, file, flags, given);
    if (status != SQLITE_OK) return status;

    const Unarmed unarmed;
    Open& open = opened[file] = {*file->pMethods, file->pMethods, name_of(path),
                                 std::make_shared<Disk::File>(),
                                 (flags & (SQLITE_OPEN_WAL | SQLITE_OPEN_MAIN_JOURNAL)) != 0};
    if (!open.name.empty())
      open.file = the_disk->names_.emplace(open.name, open.file).first->second;
    open.methods.xClose = close;
    open.methods.xRead = read;
    open.methods.xWrite = write;
    open.methods.xTruncate = truncate;
    open.methods.xSync = sync;
    open.methods.xFileControl = control;
    open.methods.xUnfetch = unmap;
    file->pMethods = &open.methods;
    return SQLITE_OK;
  }

  static int close(sqlite3_file* file) {
    file->pMethods = opened.at(file).real;
    opened.erase(file);
    return file->pMethods->xClose(file);
  }

  static int read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 at) {
    if (fault.strikes(Call::read)) return SQLITE_IOERR_READ;
    return opened.at(file).real->xRead(file, bytes, size, at);
  }

  static sqlite3_int64 size_of(sqlite3_file* file) {
    sqlite3_int64 size = 0;
    file->pMethods->xFileSize(file, &size);
    return size;
  }

  static bool has_room(sqlite3_file* file, sqlite3_int64 size) {
    if (the_disk->capacity == INT64_MAX || size <= size_of(file)) return true;
    std::int64_t used = size - size_of(file);
    for (const auto& entry : std::filesystem::directory_iterator(the_disk->folder_.path()))
      used += static_cast<std::int64_t>(entry.file_size());
    return used <= the_disk->capacity;
  }

  static int control(sqlite3_file* file, int what, void* value) {
    const Unarmed unarmed;
    Open& open = opened.at(file);
    if (what == SQLITE_FCNTL_CHUNK_SIZE) open.chunk = *static_cast<int*>(value);
    if (what == SQLITE_FCNTL_SIZE_HINT && open.chunk > 0) {
      const sqlite3_int64 wanted = *static_cast<sqlite3_int64*>(value);
      const sqlite3_int64 size = (wanted + open.chunk - 1) / open.chunk * open.chunk;
      if (!has_room(file, size)) return SQLITE_IOERR_WRITE;
      if (size > size_of(file)) open.file->since.push_back({static_cast<std::size_t>(size)});
    }
    return open.real->xFileControl(file, what, value);
  }

  static int unmap(sqlite3_file* file, sqlite3_int64 at, void* bytes) {
    if (the_disk->before_unmap) std::exchange(the_disk->before_unmap, {})();
    return opened.at(file).real->xUnfetch(file, at, bytes);
  }

  /// A write that fails is half done. One that fails for good means that the disk is full.
  static int write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 at) {
    const bool fails = fault.strikes(Call::write);
    const Unarmed unarmed;
    const Open& open = opened.at(file);
    if (the_disk->before_write) the_disk->before_write(open.name);
    if (!has_room(file, at + size)) return SQLITE_FULL;
    if (fails) size = (size + 1) / 2;
    open.file->since.push_back(
        {static_cast<std::size_t>(at), std::string(static_cast<const char*>(bytes), size)});
    const int status = open.real->xWrite(file, bytes, size, at);
    if (!fails) return status;
    return fault.lasting ? SQLITE_FULL : SQLITE_IOERR_WRITE;
  }

  static int truncate(sqlite3_file* file, sqlite3_int64 size) {
    if (fault.strikes(Call::truncate)) return SQLITE_IOERR_TRUNCATE;
    const Unarmed unarmed;
    const Open& open = opened.at(file);
    open.file->since.push_back({static_cast<std::size_t>(size)});
    return open.real->xTruncate(file, size);
  }

  static int sync(sqlite3_file* file, int /*flags*/) {
    if (fault.strikes(Call::sync)) return SQLITE_IOERR_FSYNC;
    const Unarmed unarmed;
    if (the_disk->before_sync) the_disk->before_sync();
    if (the_disk->ignores_syncs) return SQLITE_OK;
    Open& open = opened.at(file);
    for (const Disk::Change& change : std::exchange(open.file->since, {})) {
      Disk::apply(change, open.file->synced);
    }
    if (std::exchange(open.syncs_folder, false)) the_disk->synced_names_ = the_disk->names_;
    return SQLITE_OK;
  }

  static int sync_folder() {
    if (fault.strikes(Call::sync)) {
      errno = EIO;
      return -1;
    }
    const Unarmed unarmed;
    if (the_disk->before_sync) the_disk->before_sync();
    if (!the_disk->ignores_syncs) the_disk->synced_names_ = the_disk->names_;
    return 0;
  }

  /// With no `to`, it was removed.
  static void renamed(const char* from, const char* to) {
    if (the_disk == nullptr) return;
    const Unarmed unarmed;
    const auto entry = the_disk->names_.extract(name_of(from));
    if (entry && to != nullptr) the_disk->names_[name_of(to)] = entry.mapped();
  }
};

Disk::Disk(const Image& files) : vfs_(*real_vfs()), faulty_(vfs_) {
  for (const auto& [name, bytes] : files) {
    write_file(folder_ / name, bytes);
    names_[name] = std::make_shared<File>(File{bytes});
  }
  synced_names_ = names_;
  faulty_.zName = "below-faulty";
  faulty_.xOpen = DiskCalls::open;
  sqlite3_vfs_register(&faulty_, 0);
  // On default settings the library gathers its writes, so here it does too.
  vfs_.zName = vfs;
  vfs_.szOsFile = db::find_vfs(gathering_.emplace(faulty_.zName).name())->szOsFile;
  vfs_.xOpen = [](sqlite3_vfs*, auto... arguments) {
    sqlite3_vfs* gathering = sqlite3_vfs_find(the_disk->gathering_->name().c_str());
    return gathering->xOpen(gathering, arguments...);
  };
  sqlite3_vfs_register(&vfs_, 0);
  the_disk = this;
}

Disk::~Disk() {
  the_disk = nullptr;
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_unregister(&faulty_);
}

bool Disk::has_open_file() { return !DiskCalls::opened.empty(); }

void Disk::apply(const Change& change, std::string& bytes) {
  const std::size_t end = change.at + change.bytes.size();
  if (change.bytes.empty() || bytes.size() < end) bytes.resize(end);
  bytes.replace(change.at, change.bytes.size(), change.bytes);
}

std::string Disk::survivor(const File& file, Loss loss, std::mt19937_64& random) {
  std::string bytes = file.synced;
  if (loss == Loss::everything) return bytes;
  // Losing half would nearly always spoil a commit's first page, and so hide all behind it.
  const std::uint64_t one_in = std::uint64_t{2} << random() % 7;
  const auto is_hit = [&] { return loss >= Loss::reordered && random() % one_in == 0; };

  std::vector<Change> changes = file.since;
  if (loss == Loss::truncations) std::erase_if(changes, [](auto& it) { return it.bytes.empty(); });
  if (loss == Loss::reordered) std::ranges::shuffle(changes, random);
  for (const Change& change : changes) {
    if (loss != Loss::torn || change.bytes.empty()) {
      if (!is_hit()) apply(change, bytes);
      continue;
    }
    for (std::size_t done = 0; done < change.bytes.size();) {
      const std::size_t at = change.at + done;
      Change part{at, change.bytes.substr(done, sector - at % sector)};
      done += part.bytes.size();
      if (is_hit()) {
        if (random() % 2 == 0) continue;
        std::ranges::generate(part.bytes, [&] { return static_cast<char>(random()); });
      }
      apply(part, bytes);
    }
  }
  return bytes;
}

Image Disk::image(Loss loss, std::uint64_t seed) const {
  std::mt19937_64 random(seed);
  Names names = loss == Loss::nothing || loss == Loss::truncations ? names_ : synced_names_;
  if (loss == Loss::reordered || loss == Loss::torn) {
    std::erase_if(names, [&](auto& each) { return !names_.contains(each.first) && random() % 2; });
    for (const auto& [name, file] : names_) {
      if (random() % 2 == 0) names[name] = file;
    }
  }
  Image files;
  for (const auto& [name, file] : names) files[name] = survivor(*file, loss, random);
  return files;
}

std::vector<std::string> files_with(const Image& image, std::string_view text) {
  std::vector<std::string> names;
  for (const auto& [name, bytes] : image) {
    if (bytes.find(text) != std::string::npos) names.push_back(name);
  }
  return names;
}

}  // namespace inorder::test

// These three are done without a VFS, so this program stands in for the C library.

extern "C" int rename(const char* from, const char* to) noexcept {
  const int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
  if (result == 0) inorder::test::DiskCalls::renamed(from, to);
  return result;
}

extern "C" int unlink(const char* name) noexcept {
  const int result = unlinkat(AT_FDCWD, name, 0);
  if (result == 0) inorder::test::DiskCalls::renamed(name, nullptr);
  return result;
}

/// While there is a `Disk`, its files never get here, so this is a folder.
extern "C" int fsync(int descriptor) {
  if (inorder::test::the_disk == nullptr) return fdatasync(descriptor);
  return inorder::test::DiskCalls::sync_folder();
}
