// A restore is cut off at every point, and must leave all of the old store or all of the new.

#include <gmock/gmock.h>

#include <set>

#include "faults/disk.hpp"
#include "inorder/inorder.hpp"
#include "inorder/restore.hpp"
#include "support/rows.hpp"
#include "support/trials.hpp"

namespace inorder::test {
namespace {

class CutRestore : public testing::Test {
 protected:
  /// The copy has 40 events. The store has erased one of them, and has had 20 more.
  CutRestore() {
    Rules rules;
    rules.on("note").apply([](Transaction& tx, const Event& event) {
      tx.exec("INSERT INTO notes VALUES (?)", event.id);
    });
    const TempDir folder;
    {
      Store store =
          Store::open(folder / "app.db", rules, {.migrations = {"CREATE TABLE notes (id)"}})
              .value();
      for (int number = 1; number <= 60; ++number) {
        const std::string text = number == 7 ? secret : std::string(1500, 'x');
        store.ingest({.type = "note", .payload = text, .id = std::to_string(number)}).value();
        if (number == 40) store.backup(folder / "copy.db").value();
      }
      store.write([](Batch& batch) { batch.erase_event(7); }).value();
    }
    for (const char* name : {"app.db", "copy.db"}) before[name] = read_file(folder / name);
  }

  /// How many events a sound store has, each with its handler's row.
  [[nodiscard]] std::int64_t events_in(const Image& image, const std::string& name) const {
    const Disk disk(image);
    const auto count = [&](Reader& store) {
      EXPECT_THAT(store.verify(), testing::IsEmpty());
      const Row row = store
                          .query(
                              "SELECT count(*), (SELECT count(*) FROM notes),"
                              " total(instr(payload, ?)) FROM inorder_log",
                              secret)
                          .at(0);
      EXPECT_EQ(row.integer(0), row.integer(1));
      EXPECT_EQ(row.real(2), 0);
      return row.integer(0);
    };
    return View::open(disk / name, {.vfs = Disk::vfs}).value().read(count).value();
  }

  const std::string secret = "12 Quince Lane";
  Image before;
};

TEST_F(CutRestore, LeavesTheOldStoreOrTheNewAndThenTheDisplacedOne) {
  std::vector<Image> cuts;
  Image done;
  {
    Disk disk(before);
    std::uint64_t calls = fault_seed();
    disk.before_sync = [&] {
      for (const Loss loss : {Loss::nothing, Loss::everything, Loss::reordered, Loss::torn})
        cuts.push_back(disk.image(loss, ++calls));
    };
    disk.before_write = [&](std::string_view name) {
      if (name.find("part") == name.npos && ++calls % (20 / trials(1, 20)) == 0)
        cuts.push_back(disk.image(Loss::torn, calls));
    };
    restore(disk / "app.db", disk / "copy.db", {.vfs = Disk::vfs}, {.discard_newer = true}).value();
    done = disk.image(Loss::everything);
  }
  EXPECT_EQ(events_in(done, "app.db"), 40);
  std::set<std::int64_t> outcomes;
  for (const Image& cut : cuts) {
    const std::int64_t events = events_in(cut, "app.db");
    outcomes.insert(events);
    EXPECT_TRUE(cut.at("copy.db") == before["copy.db"]);
    if (events != 60) {
      EXPECT_EQ(events_in(cut, "app.db.displaced-1.bak"), 60);
    }
  }
  EXPECT_THAT(outcomes, testing::ElementsAre(40, 60));
}

}  // namespace
}  // namespace inorder::test
