#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace inorder::bench {

/// What one run cost.
struct Cost {
  double seconds = 0;
  double cpu_seconds = 0;
  double longest = 0;  ///< The longest of the timed pieces, in seconds.
  std::int64_t bytes_written = 0;
  std::int64_t syncs = -1;  ///< Not counted for the command.
  std::int64_t file_bytes = 0;
  std::int64_t peak_bytes = 0;
  std::uint64_t tables = 0;  ///< A digest of what the handlers left.

  /// Adds the cost of `work`, so that making the input is left out.
  void time(const std::function<void()>& work);
};

/// Runs `work` in a process of its own, so that its memory and its writes are its alone.
Cost measure(const std::function<void(Cost&)>& work);

/// Runs a program to its end, with its output thrown away. Throws unless its status is 0.
/// The warnings of one that is noisy are thrown away too.
Cost measure_program(std::vector<std::string> words, bool is_noisy = false);

/// The run of median time.
Cost median(std::vector<Cost> runs);

std::int64_t bytes_in(const std::filesystem::path& folder);

/// Empties a folder, and waits until the disk has caught up with all earlier runs.
void clear(const std::filesystem::path& folder);

}  // namespace inorder::bench
