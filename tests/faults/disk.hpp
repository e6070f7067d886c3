#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "db/gathering_vfs.hpp"
#include "support/temp_dir.hpp"

namespace inorder::test {

/// The files of a folder, by name.
using Image = std::map<std::string, std::string>;

/// The names of the files that hold this text.
std::vector<std::string> files_with(const Image& image, std::string_view text);

/// What a power cut does to all that was not synced.
enum class Loss : std::uint8_t {
  nothing,
  everything,
  truncations,  ///< Every write reached the disk, but no file was made shorter.
  reordered,    ///< Some of the writes reached the disk, in any order.
  torn,         ///< Some sectors of each write did, and some hold noise.
};

/// A folder, and a VFS over its real files that obeys `fault` and knows what has been synced. A
/// name that is made, changed or removed is safe only once the folder is synced. One at a time.
class Disk {
 public:
  static constexpr const char* vfs = "faulty";

  explicit Disk(const Image& files = {});
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  std::filesystem::path operator/(std::string_view name) const { return folder_ / name; }

  /// What would be there if the power failed now.
  [[nodiscard]] Image image(Loss loss = Loss::nothing, std::uint64_t seed = 0) const;

  static bool has_open_file();

  std::function<void()> before_sync;
  std::function<void(std::string_view name)> before_write;
  /// SQLite drops its memory map when it finds that others have written. In a checkpoint, that is
  /// just after it has read how long the WAL is. It is called once.
  std::function<void()> before_unmap;
  bool ignores_syncs = false;
  std::int64_t capacity = INT64_MAX;  ///< The most bytes that the folder's files may have in all.

 private:
  friend struct DiskCalls;

  struct Change {
    std::size_t at = 0;
    std::string bytes{};  ///< Empty: the file is cut or grown to `at`.
  };

  struct File {
    std::string synced{};
    std::vector<Change> since{};
  };

  using Names = std::map<std::string, std::shared_ptr<File>>;

  static void apply(const Change& change, std::string& bytes);
  static std::string survivor(const File& file, Loss loss, std::mt19937_64& random);

  TempDir folder_;
  sqlite3_vfs vfs_{};
  sqlite3_vfs faulty_{};
  std::optional<db::GatheringVfs> gathering_;
  Names names_;
  Names synced_names_;
};

}  // namespace inorder::test
