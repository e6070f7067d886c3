#include "os/pipe_reader.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <chrono>
#include <thread>

#include "os/signals.hpp"
#include "os/streams.hpp"

namespace inorder::os {

#ifdef _WIN32

bool output_is_pipe() { return GetFileType(GetStdHandle(STD_OUTPUT_HANDLE)) == FILE_TYPE_PIPE; }

// A socket looks like a pipe here, and cannot be waited for.
bool wait_for_pipe_reader() {
  if (FlushFileBuffers(GetStdHandle(STD_OUTPUT_HANDLE)) != 0) return true;
  const DWORD error = GetLastError();
  return error != ERROR_BROKEN_PIPE && error != ERROR_NO_DATA && error != ERROR_PIPE_NOT_CONNECTED;
}

#else

bool output_is_pipe() {
  struct stat status{};
  return fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

// No event says that a pipe is empty, so this looks again, less often the longer it has waited.
bool wait_for_pipe_reader() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point began = Clock::now();
  for (bool is_closed = false;; is_closed = output_closes_within(0ms)) {
    int unread = 0;
    if (ioctl(STDOUT_FILENO, FIONREAD, &unread) != 0 || unread == 0) return true;
    const Clock::duration waited = Clock::now() - began;
    if (is_closed || (stop_signal() != 0 && waited > 1s)) return false;
    if (waited < 200us) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 4, 50ms));
    }
  }
}

#endif

}  // namespace inorder::os
