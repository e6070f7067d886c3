#include <gtest/gtest.h>

#include <array>
#include <thread>
#include <vector>

#include "os/per_thread.hpp"

namespace inorder::test {
namespace {

using Words = std::array<long long, 6>;

/// Says what it holds when it is destroyed. Memory that was freed first would hold something else.
struct Witness {
  ~Witness() { last_words->push_back(words); }

  std::vector<Words>* last_words = nullptr;
  Words words{};
};

TEST(PerThread, EachThreadHasItsOwnWhichIsWholeUntilItIsDestroyed) {
  std::vector<Words> last_words;
  const auto visit = [&] {
    thread_local os::PerThread<Witness> own;
    own.get().last_words = &last_words;
    for (long long& word : own.get().words) word += 7;
  };
  for (int turn = 0; turn < 3; ++turn) std::thread(visit).join();
  EXPECT_EQ(last_words, std::vector(3, Words{7, 7, 7, 7, 7, 7}));
}

}  // namespace
}  // namespace inorder::test
