#include "ingest_input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <system_error>

#include "inorder/result.hpp"

namespace inorder::cli {

namespace {

std::atomic<int> asked_by{0};
std::atomic<std::time_t> asked_at{0};

void die_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// `timeout` and process groups deliver one request twice, so a quick repeat is not impatience.
void on_stop_signal(int number) {
  if (asked_by.exchange(number) == 0) {
    asked_at = std::time(nullptr);
  } else if (std::time(nullptr) - asked_at > 2) {
    die_by(number);
  }
}

std::string shown(const std::string& name) { return name == "-" ? "standard input" : name; }

[[noreturn]] void cannot_read(const std::string& name, const std::string& why) {
  throw Exception(Code::io, "cannot read " + name + ": " + why);
}

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = on_stop_signal;
  action.sa_flags = SA_RESTART;  // `poll` is interrupted all the same.
  sigemptyset(&action.sa_mask);
  for (const int number : {SIGINT, SIGTERM}) sigaddset(&action.sa_mask, number);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

int stop_signal() { return asked_by; }

void end_by_stop_signal() {
  die_by(asked_by);
  std::_Exit(128 + asked_by);  // The first process of a container is not killed by its own signal.
}

std::int64_t check_inputs(const std::vector<std::string>& names) {
  std::int64_t total = 0;
  bool known = true;
  for (const std::string& name : names) {
    struct stat status{};
    const bool readable = name == "-"
                              ? fstat(STDIN_FILENO, &status) == 0
                              : stat(name.c_str(), &status) == 0 && access(name.c_str(), R_OK) == 0;
    if (!readable) cannot_read(shown(name), last_error());
    if (S_ISDIR(status.st_mode)) cannot_read(shown(name), "it is a folder: name the files in it");
    known = known && S_ISREG(status.st_mode);
    total += status.st_size;
  }
  return known ? total : 0;
}

Input::Input(const std::string& name) : name_(shown(name)) {
  // Without O_NONBLOCK, a named pipe would hold us here until it had a writer.
  if (name != "-") descriptor_ = open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor_ < 0) fail(last_error());
  struct stat status{};
  is_file_ = fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

Input::~Input() {
  if (descriptor_ != STDIN_FILENO) close(descriptor_);
}

std::optional<std::string_view> Input::read(std::span<char> buffer,
                                            std::chrono::milliseconds patience) {
  pollfd wanted{descriptor_, POLLIN, 0};
  const int ready = is_file_ ? 1 : poll(&wanted, 1, static_cast<int>(patience.count()));
  if (ready == 0) return std::nullopt;
  const ssize_t size = ready < 0 ? -1 : ::read(descriptor_, buffer.data(), buffer.size());
  if (size >= 0) return std::string_view(buffer.data(), static_cast<std::size_t>(size));
  if (errno != EINTR && errno != EAGAIN) fail(last_error());
  return std::nullopt;
}

bool Input::is_terminal() const { return isatty(descriptor_) == 1; }

void Input::fail(const std::string& why) const { cannot_read(name_, why); }

}  // namespace inorder::cli
