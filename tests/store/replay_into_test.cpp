// Rebuilding a store from its log, and copying one that is in memory.

#include "inorder/replay_into.hpp"

#include "support/app.hpp"

namespace inorder::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Rebuild : public App {
 protected:
  Rebuild() { on("n").key(under("k")).apply(note_run); }

  Result<Replayed> rebuild() {
    View old = View::open(file).value();
    return replay_into(old, fresh, rules, options);
  }

  void TearDown() override {
    if (!std::filesystem::exists(fresh)) return;
    const auto faults = View::open(fresh).value().read([](Reader& log) { return log.verify(); });
    EXPECT_THAT(faults.value(), ElementsAre());
  }

  std::filesystem::path fresh = folder / "new.db";
};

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

TEST_F(Rebuild, KnowsWhatCouldNotBeReadWhenItComesAgain) {
  options.limits.payload_bytes = 2000;
  const auto send_bad_input = [](Batch& batch) {
    batch.reject("broken", "not JSON");
    for (const std::uint64_t digest : {1, 2}) batch.reject("the start", "too long", digest);
    batch.ingest({"n", std::string(3000, 'x'), "1"});
  };
  write(send_bad_input);
  rebuild().value();
  Store::open(fresh, rules, options).value().write(send_bad_input).value();
  const char* query =
      "SELECT type, id, payload, verdict, detail FROM inorder_log JOIN inorder_verdicts"
      " USING (ordinal)";
  EXPECT_EQ(rows(fresh, query), sql(query));
  EXPECT_EQ(sql(query).size(), 4);
}

TEST_F(Rebuild, LetsEraseFindAConflictThatWasGivenUp) {
  send("n", "a", "1");
  send("n", "b 0 secret", "1");
  write([](Batch& batch) { batch.discard({.ordinal = 2}); });
  rebuild().value();
  Store rebuilt = Store::open(fresh, rules, options).value();
  rebuilt.write([](Batch& batch) { batch.erase("k:b"); }).value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM inorder_log"), ElementsAre("a", ""));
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

TEST_F(Rebuild, GivesAnOrdinalToWhatTheNewRulesTakeForARedelivery) {
  send("n", "a", "1");
  send("n", "b", "1");
  send("n", "c");
  send("n", "c");
  send("n", "d");
  rules.on_conflict(OnConflict::duplicate);
  rules.identify_by_content();
  EXPECT_EQ(rebuild().value().left_out, 2);
  EXPECT_THAT(rows(fresh, "SELECT ordinal FROM inorder_applied"), ElementsAre("1", "3", "5"));
}

TEST_F(Rebuild, LeavesTheWorkOfAnotherAlone) {
  send("n", "a");
  std::filesystem::create_directory(folder / "new.db.partial");
  EXPECT_THAT(rebuild().error().message, HasSubstr("another replay is running"));
  EXPECT_TRUE(std::filesystem::exists(folder / "new.db.partial"));
  EXPECT_FALSE(std::filesystem::exists(fresh));
}

TEST_F(Rebuild, ABackupOfAStoreInMemoryIsARealFile) {
  options.vfs = "memdb";
  file = "/in-memory";
  send("n", "a");
  store().backup(fresh).value();
  EXPECT_THAT(rows(fresh, "SELECT payload FROM ran"), ElementsAre("a"));
}

}  // namespace
}  // namespace inorder::test
