#ifdef _WIN32

#include <windows.h>
// These need windows.h first.
#include <aclapi.h>
#include <sddl.h>

#include <array>
#include <cerrno>
#include <memory>

#include "os/files.hpp"
#include "os/native_files.hpp"

namespace inorder::os {
namespace {

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;
using LocalMemory = std::unique_ptr<void, decltype(&LocalFree)>;

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

std::error_code error_unless(bool worked) {
  return {worked ? 0 : static_cast<int>(GetLastError()), std::system_category()};
}

Handle owned(HANDLE handle) {
  return {handle == INVALID_HANDLE_VALUE ? nullptr : handle, CloseHandle};
}

/// Unlike on POSIX, closing it leaves the locks of other handles alone.
Handle open_existing(const std::filesystem::path& file, DWORD access) {
  return owned(CreateFileW(file.c_str(), access, share_all, nullptr, OPEN_EXISTING,
                           FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

/// A security descriptor that admits this process's user alone, and inherits nothing.
std::error_code describe_owner_only(LocalMemory& descriptor) {
  HANDLE token = nullptr;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return error_unless(false);
  const Handle token_owner = owned(token);
  struct {
    TOKEN_USER head;
    std::array<BYTE, SECURITY_MAX_SID_SIZE> room;
  } user{};
  DWORD size = 0;
  wchar_t* name = nullptr;
  if (!GetTokenInformation(token, TokenUser, &user, sizeof user, &size) ||
      !ConvertSidToStringSidW(user.head.User.Sid, &name)) {
    return error_unless(false);
  }
  const LocalMemory name_owner(name, LocalFree);
  const std::wstring text = L"D:P(A;;FA;;;" + std::wstring(name) + L")";
  PSECURITY_DESCRIPTOR made = nullptr;
  const std::error_code error = error_unless(ConvertStringSecurityDescriptorToSecurityDescriptorW(
      text.c_str(), SDDL_REVISION_1, &made, nullptr));
  descriptor.reset(made);
  return error;
}

}  // namespace

std::optional<FileId> id_of(const std::filesystem::path& file) {
  const Handle opened = open_existing(file, 0);
  BY_HANDLE_FILE_INFORMATION facts{};
  if (!opened || !GetFileInformationByHandle(opened.get(), &facts)) return std::nullopt;
  return FileId{facts.dwVolumeSerialNumber,
                std::uint64_t{facts.nFileIndexHigh} << 32 | facts.nFileIndexLow};
}

bool means_no_space(int number) {
  return number == ERROR_DISK_FULL || number == ERROR_HANDLE_DISK_FULL ||
         number == ERROR_FILE_TOO_LARGE;
}

std::FILE* open_to_read(const std::filesystem::path& file) {
  std::FILE* stream = _wfopen(file.c_str(), L"rb");
  if (stream == nullptr && errno == EACCES) {  // Windows says that of a folder too.
    std::error_code unknown;
    errno = std::filesystem::is_directory(file, unknown) ? EISDIR : EACCES;
  }
  return stream;
}

void protect_side_files(const std::filesystem::path& database) {
  PACL rights = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (GetNamedSecurityInfoW(database.c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr,
                            nullptr, &rights, nullptr, &descriptor) != ERROR_SUCCESS) {
    return;  // As on FAT, which has no permissions.
  }
  const LocalMemory descriptor_owner(descriptor, LocalFree);
  for (const std::string_view suffix : {"-wal", "-shm"}) {
    std::wstring name = beside(database, suffix).wstring();
    SetNamedSecurityInfoW(name.data(), SE_FILE_OBJECT,
                          DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, nullptr,
                          nullptr, rights, nullptr);
  }
}

std::error_code native::create_for_owner(const std::filesystem::path& file, IfPresent if_present) {
  LocalMemory descriptor(nullptr, LocalFree);
  if (const std::error_code error = describe_owner_only(descriptor)) return error;
  SECURITY_ATTRIBUTES security{sizeof security, descriptor.get(), FALSE};
  const DWORD how = if_present == IfPresent::fail ? CREATE_NEW : OPEN_ALWAYS;
  const Handle made = owned(CreateFileW(file.c_str(), GENERIC_WRITE, share_all, &security, how,
                                        FILE_ATTRIBUTE_NORMAL, nullptr));
  return error_unless(made != nullptr);
}

std::error_code native::check_readable(const std::filesystem::path& file) {
  return error_unless(open_existing(file, GENERIC_READ) != nullptr);
}

std::error_code native::replace(const std::filesystem::path& from,
                                const std::filesystem::path& to) {
  return error_unless(
      MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
}

// Windows documents no way to sync a folder. `replace` writes through instead.
std::error_code native::sync_folder(const std::filesystem::path& /*folder*/) { return {}; }

std::error_code native::list(const std::filesystem::path& folder,
                             const std::function<void(std::string_view)>& visit) {
  WIN32_FIND_DATAW entry{};
  HANDLE search = FindFirstFileW((folder / L"*").c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return error_unless(false);
  const std::unique_ptr<void, decltype(&FindClose)> search_owner(search, FindClose);
  std::array<char, 3 * MAX_PATH> name{};
  do {
    // Another program's file may have a name that is not Unicode, on which `utf8` would throw.
    if (WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name.data(),
                            static_cast<int>(name.size()), nullptr, nullptr) > 0) {
      visit(name.data());
    }
  } while (FindNextFileW(search, &entry));
  return {};
}

}  // namespace inorder::os

#endif
