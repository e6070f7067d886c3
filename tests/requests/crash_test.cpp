#ifndef _WIN32  // These need `fork`. tests/platforms has the first in a form for Windows.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/app.hpp"

namespace inorder::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Crashing : public App {
 protected:
  Crashing() {
    on("job").apply([this](Transaction& tx, const Note& note) {
      if (deadly.find(note.thing) != std::string::npos) raise(SIGKILL);
      if (note.thing == "huge" || std::exchange(is_short_of_memory, false)) throw std::bad_alloc();
      note_run(tx, note);
    });
  }

  /// Starts the app, which gets the same three events each time. True if it lives.
  bool start(std::string dying_at) {
    const pid_t child = fork();
    if (child == 0) {
      deadly = std::move(dying_at);
      const std::array<Event, 3> events{{{"job", "a", "1"}, {"job", "b", "2"}, {"job", "c"}}};
      const bool stored = store().ingest(events).has_value();
      restart();
      _exit(stored ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
  }

  std::string deadly;
  bool is_short_of_memory = false;
};

TEST_F(Crashing, AnEventThatEndsTheProcessTwiceIsParkedAtTheThirdStart) {
  EXPECT_FALSE(start("b"));
  EXPECT_FALSE(start("b"));
  EXPECT_TRUE(start("b"));
  EXPECT_THAT(verdicts(), ElementsAre("applied", "parked error", "applied"));
  EXPECT_THAT(sql("SELECT detail FROM inorder_pending"), ElementsAre(HasSubstr("ended twice")));
  EXPECT_FALSE(std::filesystem::exists(folder / "app.db-handler"));
  write([](Batch& batch) { batch.retry({}); });
  EXPECT_THAT(ran(), ElementsAre("a", "c", "b"));
}

TEST_F(Crashing, TwoSuchEventsInOneWriteAreBothParked) {
  for (int death = 0; death < 4; ++death) EXPECT_FALSE(start("bc"));
  EXPECT_TRUE(start("bc"));
  EXPECT_THAT(verdicts(), ElementsAre("applied", "parked error", "parked error"));
}

TEST_F(Crashing, KillsAtDifferentEventsBlameNobody) {
  for (const char* event : {"a", "b", "a", "c", "a"}) EXPECT_FALSE(start(event));
  EXPECT_TRUE(start(""));
  EXPECT_THAT(ran(), ElementsAre("a", "b", "c"));
}

TEST_F(Crashing, AnAllocationIsBlamedOnlyIfItFailsAgain) {
  is_short_of_memory = true;
  const std::array<Event, 3> events{{{"job", "a"}, {"job", "huge"}, {"job", "c"}}};
  ASSERT_TRUE(store().ingest(events));
  EXPECT_THAT(verdicts(), ElementsAre("applied", "parked error", "applied"));
  EXPECT_THAT(ran(), ElementsAre("a", "c"));
}

}  // namespace
}  // namespace inorder::test

#endif
