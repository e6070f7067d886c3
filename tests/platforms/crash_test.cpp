// A note in shared memory says which handler is running, and each system maps that in its own way.

#include <array>
#include <cstdlib>

#include "support/app.hpp"

namespace inorder::test {
namespace {

constexpr const char* file_variable = "INORDER_TEST_CRASH_FILE";

/// Windows has no `fork`: there a death test's child starts the test anew, and must be told the
/// file.
class CrashDeathTest : public App {
 protected:
  CrashDeathTest() {
    if (const char* parents = std::getenv(file_variable)) {
      file = parents;
      std::filesystem::remove(folder.path());  // A child does not live to remove its own.
    } else {
      tell_children(file.string());
    }
    on("job").apply([](Transaction& tx, const Note& note) {
      if (note.thing == "deadly") std::_Exit(9);
      note_run(tx, note);
    });
  }
  ~CrashDeathTest() override { tell_children(""); }

  void deliver() {
    const std::array<Event, 3> events{
        {{"job", "a", "1"}, {"job", "deadly", "2"}, {"job", "c", "3"}}};
    store().ingest(events).value();
  }

 private:
  static void tell_children([[maybe_unused]] const std::string& name) {
#ifdef _WIN32
    _putenv_s(file_variable, name.c_str());
#endif
  }
};

TEST_F(CrashDeathTest, AnEventThatEndsTheProcessTwiceIsParked) {
  EXPECT_EXIT(deliver(), testing::ExitedWithCode(9), "");
  EXPECT_EXIT(deliver(), testing::ExitedWithCode(9), "");
  deliver();
  EXPECT_THAT(verdicts(), testing::ElementsAre("applied", "parked error", "applied"));
}

}  // namespace
}  // namespace inorder::test
