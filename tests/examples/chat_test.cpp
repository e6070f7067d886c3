#include <gmock/gmock.h>

#include "chat/rules.hpp"
#include "examples/disorder.hpp"
#include "inorder/check_matcher.hpp"
#include "support/process.hpp"
#include "support/rows.hpp"
#include "support/temp_dir.hpp"

namespace inorder::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

Event event(const std::string& type, const std::string& fields) {
  return {.type = type, .payload = R"({"type":")" + type + "\"," + fields + "}"};
}

Event message(const std::string& chat, int id, const std::string& fields) {
  return event("message", R"("chat":")" + chat + R"(","id":)" + std::to_string(id) + R"(,"at":)" +
                              std::to_string(id * 100) + "," + fields);
}

std::vector<Event> live() {
  return {
      event("presence", R"("user":"u1","online":true,"at":10)"),
      event("presence", R"("user":"u1","online":false,"at":20)"),
      event("presence", R"("user":"u2","online":true,"at":15)"),
      message("c1", 2, R"("title":"Lunch","sender":"u1","text":"at noon")"),
      event("edit", R"("chat":"c1","id":2,"text":"at one","edited_at":210)"),
      message("c1", 3, R"("title":"Late lunch","sender":"me","text":"fine","nonce":"n1")"),
      event("edit", R"("chat":"c1","id":3,"text":"good","edited_at":310)"),
      event("edit", R"("chat":"c1","id":3,"text":"great","edited_at":320)"),
      message("c1", 4, R"("title":"Late lunch","sender":"u2","text":"wrong chat")"),
      event("edit", R"("chat":"c1","id":4,"text":"sorry","edited_at":410)"),
      event("delete", R"("chat":"c1","id":4)"),
      message("c2", 5, R"("title":"Work","sender":"u2","text":"done")"),
  };
}

/// It has one message that never came live, and one with an edit that never did.
std::vector<Event> history() {
  return {message("c1", 1, R"("title":"Lunch","sender":"u2","text":"when?")"),
          message("c1", 2, R"("title":"Lunch","sender":"u1","text":"at two","edited_at":220)")};
}

std::string page() {
  return R"({"type":"page","chat":"c1","next":"p2","events":[)" + history()[0].payload + "," +
         history()[1].payload + "]}";
}

std::string typed(const std::string& nonce) {
  return R"({"type":"typed","chat":"c1","text":"fine","nonce":")" + nonce + "\"}";
}

class Chat : public testing::Test {
 protected:
  TempDir dir_;
  std::filesystem::path db_ = dir_ / "chat.db";
};

TEST_F(Chat, EndsAlikeFromShuffledAndRepeatedEventsWithAKillInTheMiddle) {
  Lines sent{page(), typed("n1")};
  for (const Event& each : live()) sent.push_back(each.payload);

  for (unsigned seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    const auto db = dir_ / std::to_string(seed);
    const Lines lines = disordered(sent, seed);
    {
      Process killed({CHAT, db});
      killed.feed(joined(std::span(lines).first(lines.size() / 2)) + typed("n2") + "\n");
      killed.read_until("n2: saved");
    }
    const Finished rest = run({CHAT, db}, joined(std::span(lines).subspan(lines.size() / 2 - 2)));
    ASSERT_EQ(rest.status, 0) << rest.err;

    EXPECT_THAT(rows(db, "SELECT * FROM users ORDER BY id"), ElementsAre("u1|0", "u2|1"));
    EXPECT_THAT(rows(db, "SELECT chat, id, text FROM messages ORDER BY id"),
                ElementsAre("c1|1|when?", "c1|2|at two", "c1|3|great", "c2|5|done"));
    EXPECT_THAT(rows(db, "SELECT title, preview FROM chat_list ORDER BY active_at DESC"),
                ElementsAre("Work|done", "Late lunch|great"));
    EXPECT_THAT(rows(db, "SELECT nonce FROM outbox"), ElementsAre("n2"));
    EXPECT_THAT(rows(db, "SELECT * FROM inorder_positions"), ElementsAre("backfill:c1|p2"));
    EXPECT_THAT(rows(db, "SELECT * FROM inorder_pending"), IsEmpty());
  }
}

TEST_F(Chat, AnOldMessageIsStaleForTheListAndThePreviewOnceTheNewerIsDeleted) {
  const Finished shown =
      run({CHAT, db_}, joined(Lines{live()[8].payload, live()[3].payload, live()[10].payload}));
  EXPECT_THAT(rows(db_, "SELECT rule, verdict FROM inorder_verdicts WHERE ordinal = 2 ORDER BY 1"),
              ElementsAre("chat-list|stale", "message|applied", "wording|applied"));
  EXPECT_THAT(shown.out, EndsWith("chats:\n  \"Late lunch\": \"at noon\"\n"));
}

TEST_F(Chat, TheUiGoesOnWhileTheFileIsLocked) {
  Process app({CHAT, db_});
  app.feed(typed("n1") + "\n");
  app.read_until("n1: saved");

  SQLite::Database other(db_.string(), SQLite::OPEN_READWRITE, 30'000);
  other.exec("BEGIN IMMEDIATE");
  app.feed(joined(Lines{typed("n2"), typed("n3")}));
  EXPECT_THAT(app.read_until("n3: sending"), Not(HasSubstr("n2: saved")));
  other.exec("COMMIT");
  EXPECT_THAT(app.finish().out, HasSubstr("n2: saved\nn3: saved\n"));
}

TEST_F(Chat, TheCheckerFindsNoFault) {
  std::vector<Event> events = live();
  for (const Event& each : history()) events.push_back(each);
  EXPECT_THAT(chat::rules(), WorksInAnyOrder(events, {.store = chat::options()}));
}

}  // namespace
}  // namespace inorder::test
