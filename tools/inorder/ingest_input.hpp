#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Reading files and pipes in a way that a pause or a signal can interrupt.
namespace inorder::cli {

/// From now on SIGINT and SIGTERM only ask to stop. One that comes again two seconds later kills.
void catch_stop_signals();

/// The signal that asked to stop, or 0.
int stop_signal();

/// Ends the process by that signal, so that a shell sees that it was interrupted.
[[noreturn]] void end_by_stop_signal();

/// Throws `Code::io` if one of these cannot be read. Returns their size, or 0 if that is unknown.
std::int64_t check_inputs(const std::vector<std::string>& names);

/// A file, a pipe or, with the name `-`, standard input. Every call throws `Code::io` on failure.
class Input {
 public:
  explicit Input(const std::string& name);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  /// The next bytes, in `buffer`; none at the end. Nothing if the time ran out or a signal came.
  std::optional<std::string_view> read(std::span<char> buffer, std::chrono::milliseconds patience);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// True of a plain file: it never pauses, and what is not read stays in it.
  [[nodiscard]] bool is_file() const { return is_file_; }
  [[nodiscard]] bool is_terminal() const;

  [[noreturn]] void fail(const std::string& why) const;

 private:
  std::string name_;
  int descriptor_ = 0;
  bool is_file_ = false;
};

}  // namespace inorder::cli
