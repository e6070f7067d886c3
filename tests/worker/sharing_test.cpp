// Writers with different rules share one file. Each writes as fast as it can until *all* have made
// their quota, so one that is starved keeps the others going until it gets a lock error.
//
// A writer's event N waits for its neighbour's key N. The neighbour lacks the rule, so it can only
// mark the event due.

#include <gmock/gmock.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <cstdio>
#include <thread>

#include "inorder/worker.hpp"
#include "support/rows.hpp"
#include "support/temp_dir.hpp"

namespace inorder {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr int writers = 4;
constexpr int quota = 100;

void add_rules(Rules& rules, int writer) {
  const std::string type = key("from", writer);
  rules.on(type)
      .name(key("count", writer))
      .key([writer](const Event& event) { return key("made", writer, event.payload); })
      .apply([writer](Transaction& tx, const Event&) {
        tx.exec("INSERT INTO counts VALUES (?, 1) ON CONFLICT DO UPDATE SET made = made + 1",
                writer);
      });
  rules.on(type)
      .name(key("follow", writer))
      .after([writer](const Event& e) { return key("made", (writer + 1) % writers, e.payload); })
      .apply([writer](Transaction& tx, const Event& event) {
        tx.exec("INSERT INTO followed VALUES (?, ?)", writer, event.payload);
      });
}

/// Calls `write(body)` until every writer has made its quota. Sends each event twice.
template <class Write>
void contend(int writer, Write write) {
  for (int turn = 0;; ++turn) {
    bool all_done = false;
    const auto body = [&](Batch& batch) {
      for (const int number : {turn, turn / 2}) {
        batch.ingest({key("from", writer), std::to_string(number), key(writer, number)});
      }
      all_done = batch.query("SELECT 1 FROM counts WHERE made >= ?", quota).size() == writers;
    };
    write(body).value();
    if (all_done) return;
  }
}

class SharedFile : public testing::Test {
 protected:
  Store open(std::initializer_list<int> whose_rules) {
    Rules rules;
    for (const int writer : whose_rules) add_rules(rules, writer);
    const Options options{
        .migrations = {"CREATE TABLE counts (writer INTEGER PRIMARY KEY, made INTEGER);"
                       "CREATE TABLE followed (writer INTEGER, number INTEGER)"},
        .busy_timeout = std::chrono::seconds(10),
        .upkeep = {.flush_every = 64, .checkpoint_pages = 200}};
    return Store::open(file_, rules, options).value();
  }

  /// Even writers use the store, and odd ones a worker.
  static void write_as(int writer, Store& store) {
    if (writer % 2 == 0) return contend(writer, [&](auto body) { return store.write(body); });
    Worker worker(store);
    contend(writer, [&](auto body) { return worker.write(body); });
  }

  /// The others stop only when all have their quota, so a writer that fails must end the test.
  template <class Work>
  static void or_abort(Work work) {
    const Result<> result = attempt(work);
    if (result) return;
    std::fprintf(stderr, "a writer failed: %s\n", result.error().message.c_str());
    std::abort();
  }

  template <class Work>
  static void in_threads(Work work) {
    std::array<std::jthread, writers> threads;
    for (int writer = 0; writer < writers; ++writer) {
      threads.at(writer) = std::jthread([=] { or_abort([&] { work(writer); }); });
    }
  }

  void expect_each_event_to_have_run_once() {
    for (int writer = 0; writer < writers; ++writer) open({writer}).tick().value();
    EXPECT_THAT(test::rows(file_,
                           "SELECT count(*), min(made) >= 100,"
                           "  sum(made) = (SELECT count(*) FROM inorder_log),"
                           "  sum(made) = (SELECT max(ordinal) FROM inorder_log) FROM counts"),
                ElementsAre("4|1|1|1"));
    EXPECT_EQ(test::rows(file_,
                         "SELECT writer, count(*), count(DISTINCT number) FROM followed "
                         "GROUP BY writer ORDER BY writer"),
              test::rows(file_,
                         "SELECT a.writer, min(a.made, b.made), min(a.made, b.made) FROM counts a "
                         "JOIN counts b ON b.writer = (a.writer + 1) % 4 ORDER BY a.writer"));
    EXPECT_THAT(open({0}).read([](Reader& reader) { return reader.verify(); }).value(), IsEmpty());
  }

  test::TempDir dir_;
  std::filesystem::path file_ = dir_ / "app.db";
};

TEST_F(SharedFile, ThreadsOnOneStoreAllGetTheirTurn) {
  Store store = open({0, 1, 2, 3});
  in_threads([&](int writer) { write_as(writer, store); });
  expect_each_event_to_have_run_once();
}

TEST_F(SharedFile, ThreadsWithAStoreEachAllGetTheirTurn) {
  in_threads([&](int writer) {
    Store store = open({writer});
    write_as(writer, store);
  });
  expect_each_event_to_have_run_once();
}

#ifndef _WIN32  // It needs `fork`.
TEST_F(SharedFile, ProcessesThatCreateItTogetherAllGetTheirTurn) {
  std::vector<pid_t> children;
  for (int writer = 0; writer < writers; ++writer) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      or_abort([&] {
        Store store = open({writer});
        write_as(writer, store);
      });
      _exit(0);
    }
    children.push_back(child);
  }
  while (!children.empty()) {
    int status = 0;
    std::erase(children, wait(&status));
    EXPECT_EQ(status, 0);
    if (status == 0) continue;
    for (const pid_t child : children) kill(child, SIGKILL);
  }
  expect_each_event_to_have_run_once();
}
#endif

}  // namespace
}  // namespace inorder
