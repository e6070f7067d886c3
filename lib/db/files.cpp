#include "db/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <random>
#include <system_error>

#include "inorder/result.hpp"

namespace inorder::db {
namespace {

[[noreturn]] void fail(const char* doing, const std::filesystem::path& file, int number) {
  Code code = Code::io;
  if (number == ENOENT) code = Code::not_found;
  if (number == ENOSPC || number == EDQUOT) code = Code::full;
  if (number == EROFS) code = Code::read_only;
  throw Exception(code, std::string("cannot ") + doing + " " + file.string() + ": " +
                            std::generic_category().message(number));
}

/// Keeps SQLite from locking a file in one thread while another still has it open to create it.
std::mutex& creation() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace

void require_file(const std::filesystem::path& file) {
  const std::lock_guard lock(creation());
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 ||
      faccessat(AT_FDCWD, file.c_str(), R_OK, AT_EACCESS) != 0) {
    fail("open", file, errno);
  }
  if (S_ISDIR(status.st_mode)) fail("open", file, EISDIR);
  if (!S_ISREG(status.st_mode)) throw Exception(Code::io, file.string() + " is not a regular file");
}

void create_private(const std::filesystem::path& file) {
  const std::lock_guard lock(creation());
  if (access(file.c_str(), F_OK) == 0) return;
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) fail("create", file, errno);
  close(descriptor);
}

void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to) {
  const std::filesystem::path folder = std::filesystem::absolute(to).parent_path();
  if (rename(from.c_str(), to.c_str()) != 0) fail("write", to, errno);
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) fail("sync", folder, errno);
  const int number = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  // EINVAL: this file system has no way to sync a folder.
  if (number != 0 && number != EINVAL) fail("sync", folder, number);
}

ScratchFile::ScratchFile(const std::filesystem::path& stem) {
  const std::string name = stem.string() + ".part-" + std::to_string(std::random_device()());
  for (const char* suffix : {"", "-journal", "-wal", "-shm"}) names_.emplace_back(name + suffix);
  const std::lock_guard lock(creation());
  const int descriptor =
      open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) fail("create", stem, errno);
  close(descriptor);
}

ScratchFile::~ScratchFile() {
  for (const auto& name : names_) unlink(name.c_str());
}

}  // namespace inorder::db
