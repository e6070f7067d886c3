// Rebuilding a store whose erased events cannot be read or run again.

#include "repair/rebuild.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST_F(Rebuild, LeavesOutWhatWasDiscardedOrErasedAndKeepsEveryOrdinal) {
  send("n", "a", "1");
  send("n", "b", "1");  // A conflict, which is given up.
  send("n", "c", "2");
  send("n", "c 1", "2");  // Another, which is erased with the event whose id it has.
  send("n", "d", "3");
  write([](Batch& batch) {
    batch.discard({.ordinal = 2});
    batch.erase("k:c");
  });
  EXPECT_EQ(rebuild().value().left_out, 3);
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("a", "d"));
  EXPECT_THAT(rows(fresh, "SELECT ordinal FROM inorder_log WHERE id = '3'"), ElementsAre("5"));
  EXPECT_THAT(rows(fresh, "SELECT * FROM inorder_pending"), ElementsAre());

  Store rebuilt = Store::open(fresh, rules, options).value();
  for (const Event& again : {Event{"n", "b", "1"}, {"n", "c", "2"}, {"n", "c 1", "2"}})
    EXPECT_TRUE(rebuilt.ingest(again).value().events.at(0).duplicate) << again.payload;
}

TEST_F(Rebuild, SkipsNoNumberOfARestartThatWasParkedAndThenErased) {
  on("count").key(under("count")).sequence(&Note::number, 1).apply(note_run);
  for (const std::string number : {"1", "2"}) send("count", "a " + number, number);
  for (const std::string number : {"1", "2", "3"}) send("count", "a " + number + " again", number);
  write([](Batch& batch) { batch.erase("count:a"); });
  send("count", "a 4 again", "4");
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh}) {
    EXPECT_THAT(rows(each, "SELECT ordinal, reason FROM inorder_pending"), ElementsAre("6|gap"));
    EXPECT_THAT(rows(each, "SELECT * FROM inorder_gaps"), ElementsAre("count:a|3|3|0"));
  }
}

TEST_F(Rebuild, SeesATieWithAnErasedEventOnlyWhereThereWasOne) {
  on("m").key(under("m")).highest(&Note::number).apply(note_run);
  for (const char* id : {"1", "2"}) send("m", "a 3", id);
  send("m", "b 3 one", "3");
  send("m", "b 3 other", "4");
  write([](Batch& batch) {
    for (const Ordinal ordinal : {1, 3}) batch.erase_event(ordinal);
  });
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh}) {
    EXPECT_THAT(rows(each, "SELECT ordinal FROM inorder_applied WHERE reason = 'tie'"),
                ElementsAre("4"));
  }
}

TEST_F(Rebuild, SeesAnErasedRestartWhoseIdsWereFirstThoseOfAnotherKey) {
  on("count").key(under("count")).sequence(&Note::number, 1).apply(note_run);
  for (const std::string number : {"1", "2"}) {
    send("count", "a " + number, "a" + number);
    send("count", "b " + number, "b" + number);
  }
  for (const std::string number : {"1", "2", "3"})
    send("count", "a " + number + " again", "b" + number);
  write([](Batch& batch) { batch.erase("count:a"); });
  send("count", "a 4 again", "b4");
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh})
    EXPECT_THAT(rows(each, "SELECT ordinal, reason FROM inorder_pending"), ElementsAre("8|gap"));
}

TEST_F(Rebuild, SettlesATieByContentAsItDidBeforeThatWasErased) {
  on("top").key(under("top")).highest(&Note::number).apply(note_run);
  for (const char* payload : {"a 1 z", "a 1 y", "b 1 y", "b 1 z", "c 1 y", "c 1 y"})
    send("top", payload, "");
  write([](Batch& batch) {
    for (const Ordinal ordinal : {1, 4, 5}) batch.erase_event(ordinal);
  });
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh}) {
    EXPECT_THAT(rows(each, "SELECT key, ordinal FROM inorder_watermarks ORDER BY key"),
                ElementsAre("top:a|1", "top:b|4", "top:c|5"));
    EXPECT_THAT(
        rows(each,
             "SELECT ordinal, reason FROM inorder_verdicts WHERE verdict = 'stale' ORDER BY 1"),
        ElementsAre("2|tie", "6|repeat"));
  }
}

TEST_F(Rebuild, ParksAConflictThatWasRetriedAfterItsRivalWasErased) {
  on("count").key(under("count")).sequence(&Note::number, 1).apply(note_run);
  for (const char* payload : {"a 1", "a 1 other"}) send("count", payload, "");
  write([](Batch& batch) { batch.erase_event(1); });
  write([](Batch& batch) { batch.retry({2}); });
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh}) {
    EXPECT_THAT(
        rows(each, "SELECT reason, deferred_at NOT NULL FROM inorder_verdicts WHERE ordinal = 2"),
        ElementsAre("repeat|1"));
  }
}

TEST_F(Rebuild, LetsNoAdvanceWinThatLostToAnEventSinceErased) {
  on("field").apply([](Transaction& tx, const Note& note) {
    if (tx.advance(key("field", note.thing), note.number)) note_run(tx, note);
  });
  for (const char* payload : {"a 1 z", "a 1 y"}) send("field", payload);
  write([](Batch& batch) { batch.erase_event(1); });
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT * FROM ran WHERE payload = 'a 1 y'"), ElementsAre());
  EXPECT_THAT(rows(fresh, "SELECT ordinal FROM inorder_watermarks"), ElementsAre("1"));
}

TEST_F(Rebuild, LetsNoErasedEventOvertakeWhatItsHandlerWaitedFor) {
  on("edit").key(under("doc")).highest(&Note::number).apply([](Transaction& tx, const Note& note) {
    const auto held = tx.watermark("doc:a");
    const Version base(note.number - 1);
    if (note.number > 1 && (!held || held->version < base)) return tx.wait_for("doc:a", base);
    note_run(tx, note);
  });
  for (const char* payload : {"a 3", "a 4", "a 2", "a 1"}) send("edit", payload);
  write([](Batch& batch) { batch.erase_event(1); });
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("a 1", "a 2", "a 4"));
}

TEST_F(Rebuild, ReleasesErasedEventsOfOneVersionInTheOrderThatTheyRan) {
  on("sample").key(under("w")).highest(&Note::number).window(5s).apply(note_run);
  send("sample", "a 7 z");
  clock.pass(3s);
  send("sample", "a 7 y");
  tick_after(2s);
  write([](Batch& batch) { batch.erase("w:a"); });
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh})
    EXPECT_THAT(rows(each, "SELECT ordinal FROM inorder_applied ORDER BY step"),
                ElementsAre("2", "1"));
}

TEST_F(Rebuild, LetsWinWhatWonATieWithAnEventSinceErased) {
  const auto run = [](Transaction& tx, const Note& note) {
    if (note.text == "zzz") throw std::runtime_error("not yet");
    note_run(tx, note);
  };
  on("top").key(under("top")).highest(&Note::number).apply(run);
  on("field").apply([=](Transaction& tx, const Note& note) {
    if (tx.advance(key("field", note.thing), note.number)) run(tx, note);
  });
  for (const char* payload : {"a 1 y", "a 1 zzz"}) send("top", payload);
  for (const char* payload : {"a 1 y", "a 1 z"}) send("field", payload);
  write([](Batch& batch) { batch.erase_event(1), batch.erase_event(3); });
  rebuild().value();
  EXPECT_THAT(rows(fresh, "SELECT ordinal, reason FROM inorder_pending"), ElementsAre("2|retry"));
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("a 1 z"));
}

TEST_F(Rebuild, ReopensNoCopyOfAHolderThatWasErasedAfterTheReset) {
  for (int copy = 0; copy < 2; ++copy) send("n", "a");
  write([](Batch& batch) { batch.reset("k:a"); });
  write([](Batch& batch) { batch.erase_event(1); });
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh})
    EXPECT_THAT(rows(each, "SELECT ordinal FROM inorder_applied"), ElementsAre("1"));
}

TEST_F(Rebuild, SeesNoRestartInErasedEventsThatReusedOnlyTheFirstIds) {
  on("count")
      .key(under("count"))
      .sequence(&Note::number, 1)
      .on_restart(OnRestart::follow)
      .apply(note_run);
  for (const std::string number : {"1", "2", "3"}) send("count", "a " + number, number);
  send("count", "a 10", "1");
  send("count", "a 11", "2");
  EXPECT_THAT(sql("SELECT DISTINCT reason, version FROM inorder_pending"),
              ElementsAre("conflict|NULL"));
  write([](Batch& batch) { batch.erase_event(4), batch.erase_event(5); });
  send("count", "a 4", "4");
  rebuild().value();
  for (const std::filesystem::path& each : {file, fresh}) {
    EXPECT_THAT(rows(each, "SELECT ordinal FROM inorder_applied"), ElementsAre("1", "2", "3", "6"));
    EXPECT_THAT(rows(each, "SELECT * FROM inorder_gaps"), testing::IsEmpty());
  }
}

TEST_F(Rebuild, KeepsAKeyDeletedThoughItsTombstoneWasErased) {
  on("purge").key(under("k")).tombstone().erase().apply();
  on("delete").key(under("k")).tombstone().apply();
  for (const char* thing : {"a", "c"}) send("purge", thing);
  send("delete", "b");
  write([](Batch& batch) {
    batch.erase("k:b");
    batch.reset("k:c");
  });
  rebuild().value();
  Store rebuilt = Store::open(fresh, rules, options).value();
  for (const char* thing : {"a", "b", "c"}) rebuilt.ingest({"n", thing}).value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("c"));
  EXPECT_THAT(rows(fresh, "SELECT payload FROM inorder_log WHERE type = 'n'"),
              ElementsAre("", "b", "c"));
}

}  // namespace
}  // namespace inorder::test
