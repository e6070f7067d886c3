#include "measure.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <fstream>

#include "inorder/result.hpp"

namespace {

std::atomic<std::int64_t> sync_count;

int count_sync(long call, int descriptor) {
  ++sync_count;
  return static_cast<int>(syscall(call, descriptor));
}

}  // namespace

extern "C" int fsync(int descriptor) { return count_sync(SYS_fsync, descriptor); }
extern "C" int fdatasync(int descriptor) { return count_sync(SYS_fdatasync, descriptor); }

namespace inorder::bench {
namespace {

std::int64_t bytes_written_by(pid_t process) {
  std::ifstream counters(fmt::format("/proc/{}/io", process));
  std::int64_t count = 0;
  for (std::string name; counters >> name >> count;) {
    if (name == "wchar:") return count;
  }
  return 0;
}

pid_t start(const std::function<void()>& work) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child != 0) return child;
  const Result<> done = attempt(work);
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  _exit(done ? 0 : 1);
}

rusage finish(pid_t child, Cost& cost) {
  siginfo_t ended{};
  waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOWAIT);
  cost.bytes_written = bytes_written_by(child);
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  if (status != 0) throw std::runtime_error("a run failed");
  cost.peak_bytes = std::int64_t{usage.ru_maxrss} * 1024;
  return usage;
}

double seconds_of(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

void Cost::time(const std::function<void()>& work) {
  const std::clock_t cpu = std::clock();
  const auto began = std::chrono::steady_clock::now();
  work();
  const double took =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  seconds += took;
  longest = std::max(longest, took);
  cpu_seconds += static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC;
}

Cost measure(const std::function<void(Cost&)>& work) {
  void* memory =
      mmap(nullptr, sizeof(Cost), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  Cost& shared = *new (memory) Cost;
  finish(start([&] {
           sync_count = 0;
           work(shared);
           shared.syncs = sync_count;
         }),
         shared);
  const Cost cost = shared;
  munmap(memory, sizeof(Cost));
  return cost;
}

Cost measure_program(std::vector<std::string> words, bool is_noisy) {
  std::vector<char*> argv(words.size() + 1, nullptr);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  Cost cost;
  rusage usage{};
  cost.time([&] {
    usage = finish(start([&] {
                     dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
                     if (is_noisy) dup2(STDOUT_FILENO, STDERR_FILENO);
                     execvp(argv[0], argv.data());
                     throw std::runtime_error("cannot run " + words[0]);
                   }),
                   cost);
  });
  cost.longest = 0;
  cost.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  return cost;
}

Cost median(std::vector<Cost> runs) {
  std::ranges::sort(runs, {}, &Cost::seconds);
  return runs.at(runs.size() / 2);
}

std::int64_t bytes_in(const std::filesystem::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return static_cast<std::int64_t>(bytes);
}

void clear(const std::filesystem::path& folder) {
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY);
  syncfs(descriptor);
  close(descriptor);
}

}  // namespace inorder::bench
