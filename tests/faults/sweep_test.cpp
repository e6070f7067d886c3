// Runs `Load` once for each fault, and compares what is left with a run that had none.

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <set>

#include "faults/fault.hpp"
#include "faults/load.hpp"
#include "support/trials.hpp"

namespace inorder::test {
namespace {

template <class Source>
Lines verified_contents(Source& store) {
  return store
      .read([](Reader& reader) {
        for (const std::string& complaint : reader.verify()) require(false, "verify: " + complaint);
        return Load::contents(reader);
      })
      .value();
}

struct CleanRun {
  std::vector<Lines> before;  ///< The contents before each stage, and at the end.
  Fault calls;
};

const CleanRun& clean() {
  static const CleanRun run = [] {
    CleanRun made{{Lines()}, {}};
    for (const bool looks : {true, false}) {  // Looking opens connections, and so adds calls.
      fault = {};
      const Disk disk;
      Load load(disk);
      for (std::size_t stage = 0; stage < Load::stages(); ++stage) {
        load.run(stage).value();
        if (looks) made.before.push_back(verified_contents(load.store(stage)));
      }
    }
    made.calls = fault;
    return made;
  }();
  return run;
}

/// For a message: the first line at which they part.
std::string first_difference(const Lines& found, const Lines& expected) {
  const auto [ours, theirs] = std::ranges::mismatch(found, expected);
  return ": found " + (ours == found.end() ? "no more" : ours->substr(0, 200)) + ", expected " +
         (theirs == expected.end() ? "no more" : theirs->substr(0, 200));
}

/// The first `done` stages are there, and all or none of the next.
void check_contents(Load& load, std::size_t done) {
  const std::size_t next = std::min(done, Load::stages() - 1);
  const Lines found = verified_contents(load.store(next));
  require(found == clean().before[done] || found == clean().before[next + 1],
          "the contents are neither those before " + Load::name_of(next) + " nor those after it" +
              first_difference(found, clean().before[next + 1]));
}

void check_erased(const Image& image) {
  for (const std::string& name : files_with(image, Load::secret)) {
    require(name.starts_with("copy.db") || name.starts_with("app.db.before-"),
            "erased text is in " + name);
  }
}

/// A copy is whole, or it is not there.
void check_copy(const Disk& disk, const std::string& name, std::size_t stage, bool is_due) {
  if (!is_due && !std::filesystem::exists(disk / name)) return;
  View copy = View::open(disk / name, {.vfs = Disk::vfs}).value();
  const Lines found = verified_contents(copy);
  require(found == clean().before[stage],
          name + " has the wrong contents" + first_difference(found, clean().before[stage]));
}

void check_copies(const Disk& disk, std::size_t done) {
  const std::size_t backup = Load::stage_named("backup");
  const std::size_t migrate = Load::stage_named("migrate");
  check_copy(disk, "copy.db", backup, done > backup);
  check_copy(disk, "app.db.before-2-1.bak", migrate, done > migrate);
}

/// Goes on from a stage, sends everything again, and must end as the clean run did.
void finish(const Disk& disk, Load& load, std::size_t stage) {
  for (; stage < Load::stages(); ++stage) load.run(stage).value();
  load.send_everything();
  check_contents(load, Load::stages());
  check_erased(disk.image());
}

void recover(const Image& image, std::size_t done) {
  const Disk disk(image);
  check_copies(disk, done);
  Load load(disk);
  check_contents(load, done);
  // Once the store has no more clearing to do, there must be nothing left to clear.
  const auto is_cleared = [](Reader& store) {
    return !store
                .query(
                    "SELECT 1 FROM inorder_actions, inorder_values asked JOIN inorder_values done"
                    " USING (value) WHERE asked.name = 'erasures' AND done.name = "
                    "'erasures_finished'")
                .empty();
  };
  // From "log in" until "forget", the store rightly has such text again.
  const bool has_guest = done == Load::stage_named("log in") || done == Load::stage_named("forget");
  if (!has_guest &&
      (done > Load::stage_named("erase") || load.store(done).read(is_cleared).value())) {
    check_erased(image);
  }
  finish(disk, load, done);
}

/// Every number from 1 to `count`, a seeded few of them, or the one in INORDER_FAULTS_AT.
std::vector<std::int64_t> share_of(std::int64_t count, std::size_t quick) {
  if (const char* only = std::getenv("INORDER_FAULTS_AT")) return {std::stoll(only)};
  std::vector<std::int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1);
  std::ranges::shuffle(numbers, std::mt19937_64(fault_seed() + count));
  numbers.resize(trials(quick, numbers.size()));
  return numbers;
}

// Power cuts.

struct Cut {
  Image image;
  std::size_t done;  ///< How many stages had returned.
};

/// Cuts the power before each sync, and after each stage.
std::vector<Cut> cuts(Loss loss, std::uint64_t seed, Durability durability, bool ignores_syncs) {
  clean();  // It needs a disk of its own, so it must come first.
  fault = {};
  std::vector<Cut> made;
  std::size_t done = 0;
  Disk disk;
  disk.ignores_syncs = ignores_syncs;
  disk.before_sync = [&] { made.push_back({disk.image(loss, seed * 1000 + made.size()), done}); };
  for (Load load(disk, durability); done < Load::stages(); disk.before_sync()) {
    load.run(done).value();
    ++done;
  }
  return made;
}

TEST(PowerCut, LosesNothingThatWasAcknowledged) {
  std::size_t tried = 0;
  for (const Loss loss :
       {Loss::nothing, Loss::everything, Loss::truncations, Loss::reordered, Loss::torn}) {
    const std::uint64_t rounds = loss >= Loss::reordered ? trials(1, 10) : 1;
    for (std::uint64_t seed = fault_seed(); seed < fault_seed() + rounds; ++seed) {
      const std::vector<Cut> all = cuts(loss, seed, Durability::full, false);
      for (const std::int64_t nth : share_of(std::ssize(all), 15)) {
        const Cut& cut = all[nth - 1];
        const Result<> result = attempt([&] { recover(cut.image, cut.done); });
        EXPECT_TRUE(result) << "loss " << static_cast<int>(loss) << ", seed " << seed << ", cut "
                            << nth << " after " << cut.done
                            << " stages: " << result.error().message;
        ++tried;
      }
    }
  }
  std::cout << "power cuts: " << tried << "\n";
}

TEST(PowerCut, IsCaughtLosingEventsWithSyncsOff) {
  const auto loses = [](const Cut& cut) {
    const Result<> result = attempt([&] { recover(cut.image, cut.done); });
    return !result && result.error().message.starts_with("the contents are neither");
  };
  EXPECT_TRUE(std::ranges::any_of(cuts(Loss::everything, 1, Durability::full, true), loses));
  EXPECT_TRUE(std::ranges::any_of(cuts(Loss::everything, 1, Durability::normal, false), loses));
}

// Calls that fail.

enum class Course : std::uint8_t {
  once,
  for_good,  ///< Until the stage has failed twice. The same `Store` then goes on.
  to_death,  ///< Until the store is closed. The power fails once the next has done that stage.
};

bool names_the_cause(Call call, Code code) {
  if (call == Call::allocate || call == Call::sqlite_allocate) return code == Code::no_memory;
  return code == (call == Call::write && fault.lasting ? Code::full : Code::io);
}

/// With no file open, the rest of a run depends only on the files and the stage. Most faults as a
/// store opens leave the very same, so that need be followed only once.
bool was_followed(const Disk& disk, std::size_t stage) {
  static std::set<std::pair<std::size_t, std::size_t>> followed;
  if (Disk::has_open_file()) return false;
  std::string files;
  for (const auto& [name, bytes] : disk.image())
    ((files += name + ' ' + std::to_string(bytes.size())) += ' ') += bytes;
  return !followed.emplace(stage, std::hash<std::string>()(files)).second;
}

/// Returns what a power cut would leave after the stage that failed was done again.
Cut survive(const Fault& planned, Course course) {
  const Disk disk;
  Load load(disk);
  fault = planned;
  std::size_t stage = 0;
  for (; stage < Load::stages(); ++stage) {
    if (const Result<> result = load.run(stage); !result) {
      require(fault.has_struck() && names_the_cause(planned.call, result.error().code),
              Load::name_of(stage) + " failed with: " + result.error().message);
      break;
    }
    if (stage == Load::stage_named("erase") && !load.erasure_pending()) check_erased(disk.image());
  }
  if (course == Course::for_good && stage < Load::stages() && load.run(stage)) ++stage;
  if (course == Course::to_death) {
    fault.armed = true;
    load.close();
  }
  fault = {};
  if (course != Course::to_death && stage < Load::stages() && was_followed(disk, stage)) return {};

  check_copies(disk, stage);
  check_contents(load, stage);
  if (stage < Load::stages()) load.run(stage++).value();
  Cut cut{course == Course::to_death ? disk.image(Loss::everything) : Image(), stage};
  finish(disk, load, stage);
  return cut;
}

void sweep(const char* what, Call call, std::initializer_list<Course> courses, std::size_t quick) {
  const std::int64_t calls = clean().calls.count(call);
  ASSERT_GT(calls, 0);
  int tried = 0;
  int failures = 0;
  for (const std::int64_t nth : share_of(calls, quick)) {
    for (const Course course : courses) {
      const Result<> result = attempt([&] {
        const Cut cut = survive({call, nth, course != Course::once}, course);
        if (course != Course::to_death) return;
        const Disk disk(cut.image);
        Load load(disk);
        check_contents(load, cut.done);
      });
      ++tried;
      EXPECT_TRUE(result) << what << " " << nth << ", course " << static_cast<int>(course) << ": "
                          << result.error().message;
      ASSERT_LT(failures += result ? 0 : 1, 20);
    }
  }
  std::cout << what << ": " << tried << " faults at " << calls << " calls\n";
}

using enum Course;

TEST(Sweep, AnyOpenMayFail) { sweep("open", Call::open, {once, for_good}, 8); }
TEST(Sweep, AnyReadMayFail) { sweep("read", Call::read, {once, for_good}, 15); }
TEST(Sweep, AnyWriteMayFail) { sweep("write", Call::write, {once, for_good}, 15); }
TEST(Sweep, AnySyncMayFail) { sweep("sync", Call::sync, {once, for_good, to_death}, 12); }
TEST(Sweep, AnyTruncateMayFail) { sweep("truncate", Call::truncate, {once, for_good}, 5); }
TEST(Sweep, AnyAllocationMayFail) { sweep("new", Call::allocate, {once, for_good}, 20); }

TEST(Sweep, AnyAllocationOfSqlitesMayFail) {
  sweep("sqlite3_malloc", Call::sqlite_allocate, {once, for_good}, 20);
}

}  // namespace
}  // namespace inorder::test
