#include "os/streams.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <poll.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "inorder/result.hpp"
#include "os/files.hpp"

namespace inorder::os {
namespace {

using std::chrono::milliseconds;

#ifdef _WIN32

using InputStatus = struct _stat64;

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

bool is_console(int descriptor) {  // `_isatty` is true of NUL too.
  DWORD mode = 0;
  return GetConsoleMode(handle_of(descriptor), &mode) != 0;
}

bool enable_escapes(int descriptor) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(descriptor), &mode) != 0 &&
         SetConsoleMode(handle_of(descriptor), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

bool look_at(int descriptor, InputStatus& status) { return _fstat64(descriptor, &status) == 0; }
bool look_at(const std::string& name, InputStatus& status) {
  return _wstat64(path_of(name).c_str(), &status) == 0;
}

int open_input(const std::string& name) {
  return _wopen(path_of(name).c_str(), _O_RDONLY | _O_BINARY | _O_NOINHERIT);
}

std::ptrdiff_t read_input(int descriptor, std::span<char> buffer) {
  return _read(descriptor, buffer.data(), static_cast<unsigned>(buffer.size()));
}

void close_input(int descriptor) { _close(descriptor); }

#else

using InputStatus = struct stat;

bool is_console(int descriptor) { return isatty(descriptor) == 1; }
bool enable_escapes(int descriptor) { return is_console(descriptor); }

bool look_at(int descriptor, InputStatus& status) { return fstat(descriptor, &status) == 0; }
bool look_at(const std::string& name, InputStatus& status) {
  return stat(name.c_str(), &status) == 0 && access(name.c_str(), R_OK) == 0;
}

// Without O_NONBLOCK, a named pipe would hold us here until it had a writer.
int open_input(const std::string& name) {
  return open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

std::ptrdiff_t read_input(int descriptor, std::span<char> buffer) {
  return ::read(descriptor, buffer.data(), buffer.size());
}

void close_input(int descriptor) { close(descriptor); }

#endif

bool has_type(const InputStatus& status, unsigned type) {
  return static_cast<unsigned>(status.st_mode & S_IFMT) == type;
}

std::string input_name(const std::string& name) { return name == "-" ? "standard input" : name; }

[[noreturn]] void cannot_read(const std::string& name, const std::string& why) {
  throw Exception(Code::io, "cannot read " + name + ": " + why);
}

std::string stream_error() { return std::generic_category().message(errno); }

}  // namespace

void prepare_standard_streams() {
#ifdef _WIN32
  for (const int descriptor : {0, 1, 2}) _setmode(descriptor, _O_BINARY);
  // The console outlives us, so it gets its code page back.
  static const UINT code_page = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8)) std::atexit([] { SetConsoleOutputCP(code_page); });
#else
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
#endif
}

bool is_terminal(Stream stream) { return is_console(static_cast<int>(stream)); }

bool takes_escapes(Stream stream) {
  const char* kind = std::getenv("TERM");
  return (kind == nullptr || std::string_view(kind) != "dumb") &&
         enable_escapes(static_cast<int>(stream));
}

bool output_closes_within(milliseconds time) {
#ifdef _WIN32
  Sleep(static_cast<DWORD>(time.count()));  // There, only a write finds that a pipe is closed.
  return false;
#else
  pollfd output{STDOUT_FILENO, 0, 0};
  return poll(&output, 1, static_cast<int>(time.count())) > 0;
#endif
}

std::optional<std::int64_t> check_inputs(const std::vector<std::string>& names) {
  std::int64_t total = 0;
  bool all_files = true;
  for (const std::string& name : names) {
    InputStatus status{};
    if (!(name == "-" ? look_at(0, status) : look_at(name, status))) {
      const std::string why = stream_error();
      cannot_read(input_name(name), why);
    }
    if (has_type(status, S_IFDIR)) {
      cannot_read(input_name(name), "it is a folder: name the files in it");
    }
    all_files = all_files && has_type(status, S_IFREG);
    total += status.st_size;
  }
  return all_files ? std::optional(total) : std::nullopt;
}

Input::Input(const std::string& name) : name_(input_name(name)) {
  if (name != "-") descriptor_ = open_input(name);
  if (descriptor_ < 0) fail(stream_error());
  InputStatus status{};
  is_file_ = look_at(descriptor_, status) && has_type(status, S_IFREG);
}

Input::~Input() {
  if (reader_.joinable()) reader_.detach();
  // Closing would wait for a read that is still under way.
  if (descriptor_ != 0 && !reading_.valid()) close_input(descriptor_);
}

#ifdef _WIN32
// Neither a pipe nor a line at the console can be waited for, so a thread does the reading.
std::optional<std::string_view> Input::read_stream(std::span<char> buffer, milliseconds patience) {
  if (!reading_.valid()) {
    std::packaged_task<std::string()> task(
        [descriptor = descriptor_, name = name_, most = buffer.size()] {
          std::string bytes(most, '\0');
          const std::ptrdiff_t size = read_input(descriptor, bytes);
          if (size < 0) cannot_read(name, stream_error());
          bytes.resize(static_cast<std::size_t>(size));
          return bytes;
        });
    reading_ = task.get_future();
    reader_ = std::thread(std::move(task));
  }
  if (reading_.wait_for(std::max(patience, milliseconds(1))) != std::future_status::ready)
    return {};
  reader_.join();  // Under MinGW, a thread that is detached as it starts may never run.
  return last_read_ = reading_.get();
}
#else
std::optional<std::string_view> Input::read_stream(std::span<char> buffer, milliseconds patience) {
  pollfd wanted{descriptor_, POLLIN, 0};
  const int ready = poll(&wanted, 1, static_cast<int>(patience.count()));
  if (ready < 0 && errno != EINTR) fail(stream_error());
  return ready > 0 ? read_now(buffer) : std::nullopt;
}
#endif

std::optional<std::string_view> Input::read(std::span<char> buffer, milliseconds patience) {
  const std::optional<std::string_view> bytes =
      is_file_ ? read_now(buffer) : read_stream(buffer, patience);
  if (bytes) bytes_read_ += std::ssize(*bytes);
  return bytes;
}

std::optional<std::string_view> Input::read_now(std::span<char> buffer) const {
  const std::ptrdiff_t size = read_input(descriptor_, buffer);
  if (size >= 0) return std::string_view(buffer.data(), static_cast<std::size_t>(size));
  if (errno != EINTR && errno != EAGAIN) fail(stream_error());
  return std::nullopt;
}

bool Input::is_terminal() const { return is_console(descriptor_); }

void Input::fail(const std::string& why) const { cannot_read(name_, why); }

}  // namespace inorder::os
