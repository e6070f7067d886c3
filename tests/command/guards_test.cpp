// What the commands refuse to do in silence, and what they give to monitoring and to packagers.

#include <filesystem>
#include <sstream>

#include "inorder/inorder.hpp"
#include "shop.hpp"

namespace inorder::test {
namespace {

using Guard = Shop;

TEST_F(Guard, EraseNamesTheCopiesBesideTheStoreAndDeletesNone) {
  ingest(R"({"type":"order","id":"e1","order":"a","amount":1})");
  for (const char* name : {"app.db.before-0-0.bak", "app.db2", "other.db"})
    say({"backup", "app.db", name});
  EXPECT_THAT(say({"erase", "app.db", "order:a"}, 1),
              AllOf(HasSubstr("Erased 1 event."),
                    testing::EndsWith(":\n  app.db.before-0-0.bak\n  app.db2\n")));
  for (const char* name : {"app.db.before-0-0.bak", "app.db2"})
    EXPECT_TRUE(std::filesystem::remove(dir / name));
  EXPECT_EQ(at(say({"erase", "app.db", "order:a", "--json"}), {"copies"}), "[]");
}

TEST_F(Guard, ARepairSaysToMigrateAndATickMigrates) {
  ingest(R"({"type":"paid","id":"e1","order":"a"})");
  std::string later = shop_rules;
  later.replace(later.find("\"\"\"]"), 4, "\"\"\", 'CREATE TABLE later (x)']");
  write_file(dir / "rules.toml", later);
  const std::string tables = "SELECT count(*) FROM sqlite_master WHERE name = 'later'";
  EXPECT_THAT(say({"retry", "app.db", "--all", "--rules", "rules.toml"}, 3),
              HasSubstr("inorder migrate app.db --rules rules.toml"));
  EXPECT_EQ(select(tables), Lines{"0"});
  say({"tick", "app.db", "--rules", "rules.toml"});
  EXPECT_EQ(select(tables), Lines{"1"});
}

TEST_F(Guard, AnUnknownRuleOrAStepPastTheEndMovesNoCursor) {
  const auto tail = [&](Words more, int status) {
    more.insert(more.begin(), {"tail", "app.db", "--cursor", "c"});
    return say(more, status);
  };
  ingest(R"({"type":"task","id":"first","name":"a"})");
  EXPECT_THAT(tail({}, 0), HasSubstr("first"));
  ingest(R"({"type":"task","id":"second","name":"b"})");
  EXPECT_THAT(tail({"--rule", "tsak"}, 2), HasSubstr("no rule 'tsak'"));
  EXPECT_THAT(tail({"--after", "3"}, 2), HasSubstr("past the last step, 2"));
  EXPECT_THAT(tail({}, 0), AllOf(HasSubstr("second"), Not(HasSubstr("first"))));
  EXPECT_EQ(tail({"--after", "2"}, 0), "");
}

TEST_F(Guard, TailPrintsEveryPageOnceAndInOrderWithNumbersAsWritten) {
  std::string events;
  for (int n = 1; n <= 16'100; ++n) {
    events += R"({"type":"task","x":1.10,"id":"e)" + std::to_string(n) + R"(","name":)" +
              std::to_string(n) + "}\n";
  }
  ingest(events);
  std::istringstream lines(say({"tail", "app.db", "--cursor", "c"}));
  int step = 0;
  for (std::string line; std::getline(lines, line);) {
    ASSERT_THAT(line, AllOf(testing::StartsWith("{\"step\":" + std::to_string(++step) + ","),
                            HasSubstr("\"x\":1.10,")));
  }
  EXPECT_EQ(step, 16'100);
  EXPECT_EQ(say({"tail", "app.db", "--cursor", "c"}), "");
}

TEST_F(Guard, TailGivesBackEveryAsciiCharacterOfAnIdAndNoControlAsItIs) {
  Rules rules;
  rules.on("doc").apply();
  std::vector<Event> events;
  for (int code = 1; code < 128; ++code)
    events.push_back({"doc", "", {'a', static_cast<char>(code)}});
  Store::open(dir / "app.db", rules).value().ingest(events).value();
  std::istringstream lines(say({"tail", "app.db"}));
  for (const Event& event : events) {
    std::string line;
    ASSERT_TRUE(std::getline(lines, line));
    EXPECT_EQ(at(line, {"id"}), event.id);
    EXPECT_THAT(line, Not(ContainsRegex("[[:cntrl:]]")));
  }
}

TEST_F(Guard, TextVersionsAndMetaFieldsAreShownEscaped) {
  Rules rules;
  rules.on("doc")
      .key(&Event::type)
      .highest([](const Event& event) { return TextTerm{event.payload}; })
      .apply([](Transaction&, const Event&) {});
  Store::open(dir / "app.db", rules)
      .value()
      .ingest({"doc", "a\x1b", "e1", {{"to\"pic", "x\x1b"}}})
      .value();
  EXPECT_THAT(say({"explain", "app.db", "1"}),
              AllOf(HasSubstr("to\"pic = x\\x1b"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(at(say({"explain", "app.db", "doc", "--json"}), {"watermark.version"}), "a\x1b");
  EXPECT_THAT(say({"tail", "app.db"}), HasSubstr(R"("meta":{"to\"pic":"x\u001b"})"));
}

using Monitoring = Shop;

TEST_F(Monitoring, CheckEndsWithOneOnlyWhenAPersonIsNeeded) {
  ingest(R"({"type":"paid","id":"e1","order":"a"})");
  now = "2026-01-01T11:00:00Z";
  say({"status", "app.db", "--check"});
  say({"status", "app.db", "--check", "--max-wait", "3h"});
  EXPECT_THAT(say({"status", "app.db", "--check", "--max-wait", "1h"}, 1),
              HasSubstr("waited for 2h"));
  ingest(R"({"type":"order","id":"e2","order":"b","amount":-1})", 1);
  EXPECT_THAT(say({"status", "app.db", "--check"}, 1), HasSubstr("1 verdict parked"));
  say({"status", "app.db"});
}

TEST_F(Monitoring, MetricsCountByRuleAndHoldNoKey) {
  write_file(dir / "rules.toml", shop_rules + "[[rule]]\non = 'x'\nname = 'a\"b\\c'\n");
  ingest(R"({"type":"paid","id":"e1","order":"secret"})");
  now = "2026-01-01T09:01:30Z";
  EXPECT_THAT(say({"status", "app.db", "--prometheus"}),
              AllOf(HasSubstr("\ninorder_verdicts{rule=\"paid\",verdict=\"waiting\"} 1\n"),
                    HasSubstr("\ninorder_oldest_wait_seconds 90\n"),
                    HasSubstr(R"({rule="a\"b\\c",)"), Not(HasSubstr("secret"))));
}

TEST(Generated, TheManPageAndTheCompletionKnowTheOptions) {
  EXPECT_THAT(run({INORDER_COMMAND, "generate", "man"}).out,
              AllOf(HasSubstr(".TH INORDER 1"), HasSubstr("\\-\\-max\\-wait DURATION")));
  const std::string script =
      run({INORDER_COMMAND, "generate", "bash"}).out +
      "COMP_WORDS=(inorder status --pro) COMP_CWORD=2; _inorder; echo ${COMPREPLY[@]}\n";
  EXPECT_EQ(run({"bash"}, script).out, "--prometheus\n");
}

}  // namespace
}  // namespace inorder::test
