#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace inorder::test {

struct Launch {
  std::filesystem::path folder{};          ///< Its working folder. Empty: ours.
  std::vector<std::string> environment{};  ///< `NAME=value`, on top of ours.
  bool terminal = false;                   ///< Both outputs go to a terminal, which `out` shows.
};

struct Finished {
  int status = 0;  ///< 128 and the signal's number, if one ended it.
  std::string out{};
  std::string err{};
  std::int64_t peak_bytes = 0;  ///< Resident memory. Never less than ours was at the launch.
};

/// A running program. Its output is gathered during every call, so neither side blocks the other.
/// A call throws if nothing happens for a minute. The destructor kills it.
class Process {
 public:
  /// `words` are the program, which is looked for on PATH, and its arguments.
  explicit Process(std::vector<std::string> words, const Launch& launch = {}) {
    std::signal(SIGPIPE, SIG_IGN);
    if (!launch.environment.empty()) {
      words.insert(words.begin(), launch.environment.begin(), launch.environment.end());
      words.insert(words.begin(), "env");
    }
    std::vector<char*> argv(words.size() + 1, nullptr);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

    const Ends in = open_pipe();
    const Ends out = launch.terminal ? open_terminal() : open_pipe();
    const Ends err = open_pipe();
    pid_ = checked(fork());
    if (pid_ == 0) {
      dup2(in.read, STDIN_FILENO);
      dup2(out.write, STDOUT_FILENO);
      dup2(launch.terminal ? out.write : err.write, STDERR_FILENO);
      for (const int number : {SIGPIPE, SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
      if (launch.folder.empty() || chdir(launch.folder.c_str()) == 0) execvp(argv[0], argv.data());
      _exit(127);
    }
    for (const int theirs : {in.read, out.write, err.write}) ::close(theirs);
    in_ = in.write;
    out_ = out.read;
    err_ = err.read;
    checked(fcntl(in_, F_SETFL, O_NONBLOCK));
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() {
    for (int* end : {&in_, &out_, &err_}) close(*end);
    if (pid_ <= 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  /// Writes to its standard input. What it does not live to read is dropped.
  void feed(std::string_view bytes) {
    while (!bytes.empty() && in_ >= 0) exchange(bytes);
  }

  void close_input() { close(in_); }

  /// Stops reading its standard output, as `head` does.
  void close_output() { close(out_); }

  /// Waits until its standard output holds `text`, and returns all of that so far.
  const std::string& read_until(std::string_view text) { return gather(result_.out, out_, text); }
  const std::string& read_errors_until(std::string_view text) {
    return gather(result_.err, err_, text);
  }

  void signal(int number) const {
    if (pid_ > 0) kill(pid_, number);
  }

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Waits for its end, and leaves its input open meanwhile. Call it once.
  Finished wait() {
    for (std::string_view nothing; out_ >= 0 || err_ >= 0;) exchange(nothing);
    int status = 0;
    rusage usage{};
    checked(wait4(std::exchange(pid_, 0), &status, 0, &usage));
    result_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    result_.peak_bytes = std::int64_t{usage.ru_maxrss} * 1024;
    return result_;
  }

  /// Closes its input, and waits.
  Finished finish() {
    close_input();
    return wait();
  }

 private:
  struct Ends {
    int read;
    int write;
  };

  static int checked(int result) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), "running a program");
    return result;
  }

  static void close(int& end) {
    if (end >= 0) ::close(std::exchange(end, -1));
  }

  static Ends open_pipe() {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC));
    return {ends[0], ends[1]};
  }

  static Ends open_terminal() {
    const int ours = checked(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    checked(grantpt(ours));
    checked(unlockpt(ours));
    return {ours, checked(open(ptsname(ours), O_RDWR | O_NOCTTY | O_CLOEXEC))};
  }

  static void take(int& end, std::string& text) {
    std::array<char, 65536> buffer{};
    const ssize_t size = read(end, buffer.data(), buffer.size());
    if (size > 0) text.append(buffer.data(), static_cast<std::size_t>(size));
    if (size == 0 || (size < 0 && errno != EINTR)) close(end);
  }

  /// Waits until some of `input` can be written or some output read, and does that.
  void exchange(std::string_view& input) {
    std::array<pollfd, 3> ends{
        {{input.empty() ? -1 : in_, POLLOUT, 0}, {out_, POLLIN, 0}, {err_, POLLIN, 0}}};
    if (poll(ends.data(), ends.size(), 60'000) == 0) throw failure("the program hangs");
    if (ends[0].revents != 0) {
      const ssize_t size = write(in_, input.data(), input.size());
      if (size > 0) input.remove_prefix(static_cast<std::size_t>(size));
      if (size < 0 && errno == EPIPE) close(in_);
    }
    if (ends[1].revents != 0) take(out_, result_.out);
    if (ends[2].revents != 0) take(err_, result_.err);
  }

  const std::string& gather(std::string& so_far, const int& end, std::string_view text) {
    for (std::string_view nothing; so_far.find(text) == std::string::npos; exchange(nothing)) {
      if (end < 0) throw failure("the output ended without '" + std::string(text) + "'");
    }
    return so_far;
  }

  [[nodiscard]] std::runtime_error failure(const std::string& what) const {
    return std::runtime_error(what + "\noutput: " + result_.out + "\nerrors: " + result_.err);
  }

  pid_t pid_ = 0;
  int in_ = -1;
  int out_ = -1;
  int err_ = -1;
  Finished result_;
};

/// Runs a program to its end, on this standard input.
inline Finished run(std::vector<std::string> words, std::string_view input = {},
                    const Launch& launch = {}) {
  Process process(std::move(words), launch);
  process.feed(input);
  return process.finish();
}

}  // namespace inorder::test
