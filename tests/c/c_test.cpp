// The C interface, called only through inorder.h.

#include <gmock/gmock.h>
#include <inorder/inorder.h>

#include <array>
#include <fstream>
#include <string>
#include <vector>

#include "support/temp_dir.hpp"

namespace inorder::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

constexpr std::int64_t second = 1'000'000'000;
constexpr std::array<const char*, 2> any_type{"*", nullptr};

inorder_bytes bytes(std::string_view text) { return {text.data(), text.size()}; }
std::string text(inorder_bytes given) { return {given.data, given.size}; }

inorder_event event(std::string_view payload, std::string_view id = "") {
  return {bytes("e"), bytes(payload), bytes(id), nullptr, 0};
}

/// All events have one key, and their payload is their version.
int read_version(void* /*user*/, const inorder_event* given, inorder_claim* claim) {
  if (text(given->payload) == "decline") return inorder_claim_decline(claim);
  const int status = inorder_claim_key(claim, "a:b", 3);
  if (status != INORDER_OK) return status;
  return inorder_claim_text(claim, given->payload.data, given->payload.size);
}

int insert(void* /*user*/, inorder_tx* tx, const inorder_logged* logged) {
  const inorder_value value{INORDER_TEXT, 0, 0, logged->event.payload};
  return inorder_exec(tx, "INSERT INTO t VALUES (?)", &value, 1, nullptr);
}

class CInterface : public testing::Test {
 protected:
  CInterface() {
    inorder_config_new(&config);
    inorder_config_add_migration(config, "CREATE TABLE t (v CHECK (v IS NOT 'bad'))");
    inorder_config_set_clock(
        config, [](void* at) { return *static_cast<std::int64_t*>(at); }, &now);
    rule.size = sizeof rule;
    rule.name = "r";
    rule.types = any_type.data();
    rule.handler = insert;
  }
  ~CInterface() override {
    inorder_close(store);
    inorder_config_free(config);
  }

  int open() {
    const int status = inorder_config_add_rule(config, &rule);
    if (status != INORDER_OK) return status;
    return inorder_open((dir / "app.db").string().c_str(), config, &store);
  }

  int open_ordered(int order, const char* terms = nullptr) {
    rule.order = order;
    rule.terms = terms;
    rule.read = read_version;
    return open();
  }

  /// Frees the receipt, and gives each verdict as `index ordinal verdict reason detail`.
  static Texts verdicts(inorder_receipt* receipt) {
    Texts all;
    const auto note = [](void* user, const inorder_verdict* it) -> int {
      std::string line = std::to_string(it->index) + " " + std::to_string(it->ordinal);
      for (const std::string word : {it->verdict, it->reason, it->detail}) {
        if (!word.empty()) line += " " + word;
      }
      static_cast<Texts*>(user)->push_back(line);
      return INORDER_OK;
    };
    EXPECT_EQ(inorder_receipt_each(receipt, note, &all), INORDER_OK) << inorder_error();
    inorder_receipt_free(receipt);
    return all;
  }

  Texts ingest(const std::vector<inorder_event>& events) {
    inorder_receipt* receipt = nullptr;
    EXPECT_EQ(inorder_ingest(store, events.data(), events.size(), &receipt), INORDER_OK)
        << inorder_error();
    return verdicts(receipt);
  }

  Texts table() {
    Texts all;
    const auto read = [](void* user, inorder_tx* tx) {
      inorder_rows* rows = nullptr;
      const int status = inorder_query(tx, "SELECT v FROM t ORDER BY rowid", nullptr, 0, &rows);
      inorder_value value{};
      for (std::size_t row = 0; row < inorder_rows_count(rows); ++row) {
        EXPECT_EQ(inorder_rows_get(rows, row, 0, &value), INORDER_OK);
        static_cast<Texts*>(user)->push_back(text(value.bytes));
      }
      inorder_rows_free(rows);
      return status;
    };
    EXPECT_EQ(inorder_read(store, read, &all), INORDER_OK) << inorder_error();
    return all;
  }

  TempDir dir;
  std::int64_t now = 1'767'225'600 * second;
  inorder_config* config = nullptr;
  inorder_store* store = nullptr;
  inorder_rule rule{};
};

TEST_F(CInterface, AReceiptHasTheVerdictsOnItsOwnEventsAndOnThoseThatItReleased) {
  rule.first = 1;
  ASSERT_EQ(open_ordered(INORDER_SEQUENCE), INORDER_OK) << inorder_error();
  EXPECT_THAT(ingest({event("2", "b")}), ElementsAre("0 1 waiting gap"));
  EXPECT_THAT(ingest({event("1", "a"), event("2", "b"), event("decline")}),
              ElementsAre("0 2 applied", "1 1 duplicate", "2 3 unhandled", "-1 1 applied"));
  EXPECT_THAT(table(), ElementsAre("1", "2"));
}

TEST_F(CInterface, TheRuleSaysHowATermCompares) {
  ASSERT_EQ(open_ordered(INORDER_HIGHEST, "n"), INORDER_OK) << inorder_error();
  ingest({event("bin.9"), event("bin.10"), event("bin.8")});
  EXPECT_THAT(table(), ElementsAre("bin.9", "bin.10"));
}

TEST_F(CInterface, AnEventWaitsForTheKeyThatItsPartsMake) {
  ASSERT_EQ(inorder_config_identify_by_content(config), INORDER_OK);
  rule.flags = INORDER_HAS_AFTER;
  rule.order = INORDER_ONCE;
  rule.read = [](void*, const inorder_event* given, inorder_claim* claim) {
    const std::array parent{bytes("node"), bytes("root")};
    inorder_claim_key(claim, "node", 4);
    const int status = inorder_claim_key(claim, given->payload.data, given->payload.size);
    return text(given->payload) == "root" ? status : inorder_claim_after(claim, parent.data(), 2);
  };
  ASSERT_EQ(open(), INORDER_OK) << inorder_error();
  EXPECT_THAT(ingest({event("leaf"), event("leaf")}),
              ElementsAre("0 1 waiting after", "1 1 duplicate"));
  ingest({event("root")});
  EXPECT_THAT(table(), ElementsAre("root", "leaf"));
}

TEST_F(CInterface, ForeignKeysCanBeLeftUnenforced) {
  inorder_config_add_migration(
      config, "DROP TABLE t; CREATE TABLE p (v PRIMARY KEY); CREATE TABLE t (v REFERENCES p)");
  ASSERT_EQ(inorder_config_set_foreign_keys(config, 0), INORDER_OK);
  ASSERT_EQ(open(), INORDER_OK) << inorder_error();
  EXPECT_THAT(ingest({event("orphan")}), ElementsAre("0 1 applied"));
}

TEST_F(CInterface, AReadThatFailsParksItsEventAsInvalid) {
  ASSERT_EQ(open_ordered(INORDER_HIGHEST), INORDER_OK);
  EXPECT_THAT(ingest({event("ten"), event("10")}),
              ElementsAre(HasSubstr("0 1 parked invalid"), "1 2 applied"));
}

TEST_F(CInterface, AFailedHandlerIsRolledBackAndRunsAgainAtItsDeadline) {
  bool works = false;
  rule.user = &works;
  rule.handler = [](void* user, inorder_tx* tx, const inorder_logged* logged) {
    const int status = insert(nullptr, tx, logged);
    return *static_cast<bool*>(user) ? status : inorder_fail("not yet");
  };
  ASSERT_EQ(open(), INORDER_OK);
  EXPECT_THAT(ingest({event("x")}), ElementsAre("0 1 delayed retry not yet"));
  EXPECT_THAT(table(), IsEmpty());

  std::int64_t deadline = 0;
  ASSERT_EQ(inorder_next_deadline(store, &deadline), INORDER_OK);
  EXPECT_EQ(deadline, now + second);
  now = deadline;
  works = true;
  inorder_receipt* receipt = nullptr;
  ASSERT_EQ(inorder_tick(store, &receipt), INORDER_OK);
  EXPECT_THAT(verdicts(receipt), ElementsAre("-1 1 applied"));
  ASSERT_EQ(inorder_next_deadline(store, &deadline), INORDER_OK);
  EXPECT_EQ(deadline, INT64_MAX);
}

TEST_F(CInterface, AWindowEndsOnlyOnceDeadlinesAreNotHeldAndTheAppHasCaughtUp) {
  rule.window = second;
  ASSERT_EQ(open_ordered(INORDER_HIGHEST), INORDER_OK);
  ingest({event("1")});
  now += 2 * second;
  ASSERT_EQ(inorder_hold_deadlines(store, 1), INORDER_OK);
  ASSERT_EQ(inorder_tick(store, nullptr), INORDER_OK);
  inorder_close(store);
  ASSERT_EQ(inorder_open((dir / "app.db").string().c_str(), config, &store), INORDER_OK);
  ASSERT_EQ(inorder_tick(store, nullptr), INORDER_OK);
  EXPECT_THAT(table(), IsEmpty());
  ASSERT_EQ(inorder_caught_up(store, nullptr), INORDER_OK);
  EXPECT_THAT(table(), ElementsAre("1"));
}

TEST_F(CInterface, AFailureIsBlamedOnItsOwnCauseAndNotOnAnEarlierOne) {
  rule.handler = [](void*, inorder_tx* tx, const inorder_logged* logged) {
    return text(logged->event.payload) == "bad" ? insert(nullptr, tx, logged) : int{INORDER_IO};
  };
  ASSERT_EQ(open(), INORDER_OK);
  EXPECT_THAT(ingest({event("bad"), event("other")}),
              ElementsAre(HasSubstr("CHECK constraint"), HasSubstr("a callback returned 8")));
}

TEST_F(CInterface, EveryKindOfValueGoesInAndComesOut) {
  ASSERT_EQ(open(), INORDER_OK);
  const auto body = [](void*, inorder_tx* tx) {
    const std::string binary("a\0\xff", 3);
    const std::array<inorder_value, 5> values{{{INORDER_NULL, 0, 0, {}},
                                               {INORDER_INTEGER, INT64_MIN, 0, {}},
                                               {INORDER_REAL, 0, 0.5, {}},
                                               {INORDER_TEXT, 0, 0, {}},
                                               {INORDER_BLOB, 0, 0, bytes(binary)}}};
    inorder_rows* rows = nullptr;
    const int status = inorder_query(tx, "SELECT ?1, ?2, ?3, typeof(?4) || typeof(?5), ?5",
                                     values.data(), values.size(), &rows);
    std::array<inorder_value, 5> got{};
    for (std::size_t at = 0; at < got.size(); ++at) inorder_rows_get(rows, 0, at, &got.at(at));
    EXPECT_EQ(got[0].type, INORDER_NULL);
    EXPECT_EQ(got[1].integer, INT64_MIN);
    EXPECT_EQ(got[2].real, 0.5);
    EXPECT_EQ(text(got[3].bytes), "textblob");
    EXPECT_EQ(text(got[4].bytes), binary);
    EXPECT_EQ(inorder_rows_get(rows, 0, 5, got.data()), INORDER_BAD_CALL);
    EXPECT_EQ(inorder_rows_get(rows, 1, 0, got.data()), INORDER_BAD_CALL);
    EXPECT_EQ(inorder_exec(tx, "DELETE FROM t", nullptr, 0, nullptr), INORDER_BAD_CALL);
    inorder_rows_free(rows);
    return status;
  };
  EXPECT_EQ(inorder_read(store, body, nullptr), INORDER_OK) << inorder_error();
}

TEST_F(CInterface, AWriteCommitsItsSqlAndItsEventsTogetherOrNotAtAll) {
  ASSERT_EQ(open(), INORDER_OK);
  const auto body = [](void* fail, inorder_tx* tx) -> int {
    const inorder_event one = event("event");
    std::int64_t changed = 0;
    EXPECT_EQ(inorder_exec(tx, "INSERT INTO t VALUES ('own')", nullptr, 0, &changed), INORDER_OK);
    EXPECT_EQ(changed, 1);
    EXPECT_EQ(inorder_write_event(tx, &one), INORDER_OK);
    return fail == nullptr ? INORDER_OK : inorder_fail("changed my mind");
  };
  EXPECT_EQ(inorder_write(store, body, this, nullptr), INORDER_FAILED);
  EXPECT_STREQ(inorder_error(), "changed my mind");
  EXPECT_THAT(table(), IsEmpty());
  EXPECT_EQ(inorder_write(store, body, nullptr, nullptr), INORDER_OK);
  EXPECT_THAT(table(), ElementsAre("own", "event"));
}

TEST_F(CInterface, AConsumerGetsKeysAndMetaAndGoesOnFromTheEventAtWhichItFailed) {
  ASSERT_EQ(open_ordered(INORDER_HIGHEST), INORDER_OK);
  const inorder_field topic{bytes("topic"), bytes("north")};
  inorder_event with_meta = event("2");
  with_meta.meta = &topic;
  with_meta.meta_count = 1;
  ingest({event("1"), with_meta});
  Texts seen;
  const auto effect = [](void* user, const inorder_logged* it) -> int {
    Texts& all = *static_cast<Texts*>(user);
    all.push_back(text(it->key) + " " + text(it->event.payload) +
                  (it->event.meta_count == 1 ? text(it->event.meta->value) : ""));
    return all.size() == 2 ? inorder_fail("offline") : INORDER_OK;
  };
  std::int64_t count = 0;
  EXPECT_EQ(inorder_consume(store, "mail", "r", effect, &seen, &count), INORDER_FAILED);
  EXPECT_EQ(inorder_consume(store, "mail", nullptr, effect, &seen, &count), INORDER_OK);
  EXPECT_EQ(count, 1);
  EXPECT_THAT(seen, ElementsAre("a\\:b 1", "a\\:b 2north", "a\\:b 2north"));
}

TEST_F(CInterface, ARulesFileTakesJsonAndParksWhatIsNoEvent) {
  const std::string path = (dir / "rules.toml").string();
  std::ofstream(path)
      << "[events]\nid = 'content'\n[database]\nmigrations = ['CREATE TABLE t (v)']\n"
         "[[rule]]\non = 'e'\nsql = 'INSERT INTO t VALUES ({v})'";
  inorder_config_free(config);
  ASSERT_EQ(inorder_config_load(path.c_str(), nullptr, &config), INORDER_OK) << inorder_error();
  EXPECT_EQ(inorder_config_set_handler(config, "other", insert, nullptr), INORDER_NOT_FOUND);
  ASSERT_EQ(inorder_open(":memory:", config, &store), INORDER_OK);
  const std::string json = R"([{"type":"e","v":"x"}, {"v":"no type"}])";
  inorder_receipt* receipt = nullptr;
  ASSERT_EQ(inorder_ingest_json(store, json.data(), json.size(), &receipt), INORDER_OK);
  EXPECT_THAT(verdicts(receipt), ElementsAre("0 1 applied", HasSubstr("1 2 parked invalid")));
  EXPECT_THAT(table(), ElementsAre("x"));
}

TEST_F(CInterface, AWrongRuleIsRefusedWithItsCause) {
  rule.order = INORDER_ONCE;
  EXPECT_EQ(open(), INORDER_BAD_RULES);
  EXPECT_THAT(inorder_error(), HasSubstr("needs `read`"));
  EXPECT_EQ(open_ordered(99), INORDER_BAD_RULES);
  EXPECT_EQ(open_ordered(INORDER_HIGHEST, "iiiii"), INORDER_BAD_RULES);
  rule.size = 0;
  EXPECT_EQ(open(), INORDER_BAD_CALL);
  rule.size = sizeof rule;
  rule.window = second;
  EXPECT_EQ(open_ordered(INORDER_SEQUENCE), INORDER_BAD_RULES);
  EXPECT_THAT(inorder_error(), HasSubstr("window"));
  EXPECT_EQ(store, nullptr);
}

TEST_F(CInterface, AWrongCallGivesACodeAndStoresNothing) {
  rule.user = static_cast<void*>(&store);
  rule.handler = [](void* user, inorder_tx* tx, const inorder_logged* logged) {
    EXPECT_EQ(inorder_tick(*static_cast<inorder_store**>(user), nullptr), INORDER_BAD_CALL);
    EXPECT_EQ(inorder_write_event(tx, &logged->event), INORDER_BAD_CALL);
    return insert(nullptr, tx, logged);
  };
  ASSERT_EQ(open(), INORDER_OK);
  std::array events{event("x"), event("y")};
  events[1].payload.data = nullptr;
  EXPECT_EQ(inorder_ingest(store, events.data(), 2, nullptr), INORDER_BAD_CALL);
  EXPECT_EQ(inorder_ingest(store, nullptr, 1, nullptr), INORDER_BAD_CALL);
  EXPECT_EQ(inorder_ingest_json(store, "{}", 2, nullptr), INORDER_BAD_CALL);
  EXPECT_EQ(inorder_tick(nullptr, nullptr), INORDER_BAD_CALL);
  EXPECT_STREQ(inorder_error(), "store is NULL");
  EXPECT_THAT(table(), IsEmpty());
}

}  // namespace
}  // namespace inorder::test
