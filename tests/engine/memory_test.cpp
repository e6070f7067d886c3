// What the store keeps in memory, or leaves out of an index, must never show.

#include <sqlite3.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "support/app.hpp"

namespace inorder::test {
namespace {

using testing::ElementsAre;

class Memory : public App {
 protected:
  Memory() {
    on("parent").key(under("parent")).apply(note_run);
    on("child").after(under("parent")).apply(note_run);
    on("part").key(under("stream")).sequence(&Note::number, 1).apply(note_run);
  }

  static std::vector<Event> parents(int first, int count) {
    std::vector<Event> events;
    events.reserve(static_cast<std::size_t>(count));
    for (int at = 0; at < count; ++at) events.push_back({"parent", std::to_string(first + at)});
    return events;
  }

  void expect_sound() {
    EXPECT_THAT(store().read([](Reader& reader) { return reader.verify(); }).value(),
                ElementsAre());
  }
};

TEST_F(Memory, AHandlerSeesTheWaitersOfItsOwnWriteAndTheyOutliveItsFailure) {
  std::vector<std::int64_t> seen;
  on("look").retry({}).apply([&](Transaction& tx, const Note& note) {
    seen.push_back(
        tx.query("SELECT count(*) FROM inorder_pending WHERE verdict = 'waiting'")[0].integer(0));
    if (note.thing == "fails") throw std::runtime_error("no");
  });
  const std::vector<Event> events{{"child", "a 1"}, {"part", "s 2"}, {"look", "fails"},
                                  {"child", "b 1"}, {"parent", "a"}, {"look", "works"},
                                  {"part", "s 1"}};
  store().ingest(events).value();
  EXPECT_THAT(seen, ElementsAre(2, 2));
  EXPECT_THAT(ran(), ElementsAre("a", "a 1", "s 1", "s 2"));
  EXPECT_THAT(sql("SELECT ordinal FROM inorder_pending WHERE verdict = 'waiting'"),
              ElementsAre("4"));
  expect_sound();
}

TEST_F(Memory, TheWaitersOfAWriteThatFailsAreGone) {
  const auto fails = [](Batch& batch) {
    batch.ingest({"part", "s 2"});
    batch.ingest({"child", "a 1"});
    throw std::runtime_error("no");
  };
  EXPECT_EQ(code_of(store().write(fails)), Code::failed);
  send("part", "s 1");
  send("parent", "a");
  EXPECT_THAT(ran(), ElementsAre("s 1", "a"));
}

TEST_F(Memory, AShuffledSequenceRunsInTurnThroughTwoStoresAndWritesOfAnySize) {
  std::vector<int> numbers(2500);
  std::iota(numbers.begin(), numbers.end(), 1);
  Lines expected;
  for (const int number : numbers) expected.push_back("s " + std::to_string(number));
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::shuffle(numbers.begin(), numbers.begin() + 1500, random);
  for (auto from = numbers.begin() + 1500; from != numbers.end(); from += 40)
    std::shuffle(from, from + 40, random);

  Store other = Store::open(file, rules, options).value();
  for (std::size_t at = 0; at < numbers.size();) {
    const std::size_t end =
        std::min<std::size_t>(at == 0 ? 1200 : at + 1 + random() % 30, numbers.size());
    std::vector<Event> events;
    for (; at < end; ++at) events.push_back({"part", "s " + std::to_string(numbers[at])});
    (random() % 3 == 0 ? other : store()).ingest(events).value();
  }
  EXPECT_EQ(ran(), expected);
  expect_sound();
}

TEST_F(Memory, AKeyIsKnownOnceItHasLeftTheCacheWhoeverSetIt) {
  options.upkeep.flush_every = 64;
  Store other = Store::open(file, rules, options).value();
  store().ingest(parents(0, 3000)).value();
  other.ingest(parents(3000, 20)).value();
  store().ingest(parents(3020, 300)).value();
  other.ingest(parents(3320, 300)).value();
  store().ingest(parents(3620, 1000)).value();
  store().ingest(parents(0, 4620)).value();
  EXPECT_THAT(sql("SELECT count(*), count(DISTINCT payload) FROM ran"), ElementsAre("4620|4620"));
}

TEST_F(Memory, WritingScatteredWatermarksAtTheCloseStaysNearTheSizeOfTheCache) {
  options.on_open = [](SQLite::Database& db) { db.exec("PRAGMA cache_size = 100"); };
  on("wide").key([](const Note& note) { return key(note.thing, std::string(600, 'x')); }).apply();
  const auto set_keys = [&](int count, int step, const char* suffix) {
    std::vector<Event> events;
    events.reserve(static_cast<std::size_t>(count));
    for (int at = 0; at < count; ++at)
      events.push_back({"wide", std::to_string(at * step) + suffix});
    store().ingest(events).value();
    sqlite3_memory_highwater(1);
    restart();
  };
  options.upkeep.flush_every = 16'000;
  set_keys(12'000, 1, "");
  set_keys(2400, 5, "b");
  EXPECT_THAT(sql("SELECT count(*) FROM inorder_keys"), ElementsAre("14400"));
  EXPECT_LT(sqlite3_memory_highwater(0), 5'000'000);
}

TEST_F(Memory, TheViewsFindAnOrdinalWithoutAScanAndListStepsInOrder) {
  send("child", "early");
  store().ingest(parents(0, 300)).value();
  send("parent", "early");
  send("parent", "long 0 " + std::string(10'000, 'x'));
  send("parent", "last");
  EXPECT_EQ(sql("SELECT step FROM inorder_applied"),
            sql("SELECT step FROM inorder_applied ORDER BY 1"));

  const SQLite::Database shell(file.string());
  for (const std::string view : {"inorder_applied", "inorder_verdicts"}) {
    for (const char* ordinal : {"1", "150", "303"}) {
      const std::string query = "SELECT * FROM " + view + " WHERE ordinal = " + ordinal;
      sqlite3_stmt* statement = nullptr;
      ASSERT_EQ(sqlite3_prepare_v2(shell.getHandle(), query.c_str(), -1, &statement, nullptr),
                SQLITE_OK);
      EXPECT_EQ(sqlite3_step(statement), SQLITE_ROW) << query;
      EXPECT_EQ(sqlite3_step(statement), SQLITE_DONE) << query;
      EXPECT_LT(sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 0), 300) << query;
      sqlite3_finalize(statement);
    }
  }
}

}  // namespace
}  // namespace inorder::test
