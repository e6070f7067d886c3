// Running a mended handler a second time.

#include "support/app.hpp"

namespace inorder::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Again : public App {
 protected:
  Again() {
    on("price")
        .key(under("k"))
        .highest(&Note::number)
        .apply([this](Transaction& tx, const Note& n) {
          if (n.text == poison) throw std::runtime_error("poison");
          note_run(tx, n);
        });
    on("fix").key(under("k")).highest(&Note::number).apply();
    on("delete").key(under("k")).tombstone().apply(note_run);
  }

  void forget_runs() {
    write([](Batch& batch) { batch.exec("DELETE FROM ran"); });
  }

  std::string poison = "none";
};

TEST_F(Again, RunsWhatStillStandsInTheOrderApplied) {
  for (const char* price : {"a 1", "b 1", "a 3", "a 2", "fixed 1", "gone 1"}) send("price", price);
  send("fix", "fixed 2");
  send("delete", "gone");
  forget_runs();
  const Lines before = verdicts();
  EXPECT_EQ(store().replay_again("price").value(), 3);
  EXPECT_EQ(store().replay_again("delete").value(), 1);
  EXPECT_THAT(ran(), ElementsAre("a 1", "b 1", "a 3", "gone"));
  EXPECT_EQ(verdicts(), before);
  EXPECT_THAT(sql("SELECT action, rule, detail FROM inorder_actions"),
              ElementsAre("replay|price|again", "replay|delete|again"));
}

TEST_F(Again, GetsTheFirstAnswerFromAdvanceWhileTheEventHoldsTheKey) {
  on("field").apply([](Transaction& tx, const Note& note) {
    if (tx.advance(key("field", note.thing), note.number)) note_run(tx, note);
  });
  for (const char* field : {"a 1", "a 3", "a 2"}) send("field", field);
  forget_runs();
  store().replay_again("field").value();
  EXPECT_THAT(ran(), ElementsAre("a 3"));
}

TEST_F(Again, StartsAtATimeAndWorksOnAPrunedLog) {
  for (const char* price : {"a 1", "a 2"}) send("price", price);
  clock.pass(48h);
  send("price", "b 1");
  ASSERT_EQ(store().prune({.events = 24h}).value().events, 1);
  forget_runs();
  write([&](Batch& batch) { batch.replay_again("price", clock.now()); });
  store().replay_again("price").value();
  EXPECT_THAT(ran(), ElementsAre("b 1", "a 2", "b 1"));
}

TEST_F(Again, PassesOverWhatWasDeletedOrOverwrittenThoughTheKeyHasExpired) {
  options.keep.events = 1000h;
  on("state").key(under("s")).highest(&Note::number).expire(1h).apply(note_run);
  on("mend").key(under("s")).highest(&Note::number).expire(1h).apply();
  on("drop").key(under("s")).tombstone().expire(1h).apply();
  on("child").after(under("s")).apply(note_run);
  for (const char* thing : {"kept 1", "mended 1", "dropped 1"}) send("state", thing);
  for (const char* thing : {"kept", "dropped"}) send("child", thing);
  send("mend", "mended 2");
  send("drop", "dropped");
  tick_after(2h);
  ASSERT_THAT(sql("SELECT key FROM inorder_watermarks"), ElementsAre());
  forget_runs();
  for (const char* rule : {"state", "child"}) store().replay_again(rule).value();
  EXPECT_THAT(ran(), ElementsAre("kept 1", "kept"));
}

TEST_F(Again, AHandlerThatForgetsSparesWhatCameAfterIt) {
  bool is_mended = false;
  on("log out").apply([&](Transaction& tx, const Note& note) {
    if (is_mended) tx.forget("k:" + note.thing);
  });
  for (const char* thing : {"back", "gone"}) {
    send("price", std::string(thing) + " 1");
    send("log out", thing);
  }
  send("price", "back 2");
  is_mended = true;
  store().replay_again("log out").value();
  EXPECT_THAT(sql("SELECT payload FROM inorder_log WHERE type = 'price'"),
              ElementsAre("", "back 2"));
  EXPECT_THAT(sql("SELECT key, version FROM inorder_watermarks"), ElementsAre("k:back|2"));
}

TEST_F(Again, GoesOnPastAFailureAndThenNamesIt) {
  for (const char* price : {"a 1 x", "b 1"}) send("price", price);
  forget_runs();
  poison = "x";
  EXPECT_FALSE(store().write([](Batch& batch) { batch.replay_again("price"); }));
  EXPECT_THAT(ran(), ElementsAre());
  EXPECT_THAT(store().replay_again("price").error().message, HasSubstr("event 1: poison"));
  EXPECT_THAT(ran(), ElementsAre("b 1"));
}

TEST_F(Again, AnEventThatComesMeanwhileHasTheLastWord) {
  write([](Batch& batch) {
    for (int number = 1; number <= 2001; ++number)
      batch.ingest({"price", "a " + std::to_string(number)});
  });
  const auto meanwhile = [&](std::int64_t done, std::int64_t total) {
    if (done < total) send("price", "a 5000");
  };
  store().replay_again("price", Time::min(), meanwhile).value();
  EXPECT_EQ(ran().back(), "a 5000");
}

}  // namespace
}  // namespace inorder::test
