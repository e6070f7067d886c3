// Mistakes in a rules file, and what is said of them.

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "inorder/rules_file.hpp"
#include "rules_file/head.hpp"
#include "support/temp_dir.hpp"

namespace inorder::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct Refusal {
  std::string text;
  int line;
  std::string says;
};

void expect_refused(const std::string& before, const std::vector<Refusal>& cases) {
  for (const auto& [text, line, says] : cases) {
    const Result<RulesFile> file = parse_rules(before + text);
    ASSERT_FALSE(file) << text;
    EXPECT_EQ(file.error().code, Code::bad_rules) << file.error().message;
    EXPECT_THAT(file.error().message,
                AllOf(HasSubstr("rules:" + std::to_string(line) + ": "), HasSubstr(says)));
  }
}

TEST(Refusals, OfRangesSnapshotsAndRestartsSayWhatIsMissing) {
  const std::string counted = "key = 'k'\nsequence = '{n}'\n";
  expect_refused(head, {{"through = '{n}'", 7, "belongs to a sequence"},
                        {counted + "first = 1\nthrough = 'text({m})'", 10, "is a number"},
                        {counted + "first = 'snap'", 9, "\"snapshot\""},
                        {counted + "first = 'snapshot'", 9, "no rule is a snapshot"},
                        {counted + "first = 'snapshot'\n[[rule]]\non = 's'\nkey = 'other'\n"
                                   "sequence = '{n}'\nsnapshot = true",
                         9, "give both the same `key`"},
                        {counted + "first = 1\nexpire = '1d'", 10, "use first = \"any\""},
                        {counted + "first = 'any'\non_restart = 'follow'", 10, "first number"},
                        {"was = ''", 7, "is empty"}});
  expect_refused("[events]\nid = 'none'\n[[rule]]\non = 't'\n",
                 {{counted + "first = 1\non_restart = 'follow'", 8, "needs ids"}});
}

TEST(Refusals, OfAKeyToWaitForOrToEraseThatNoRuleSetsSo) {
  const std::string wait = "key = 'doc:{id}'\nwait_for = 'doc:{id}'\n";
  expect_refused(head, {{wait, 8, "use `after` instead"},
                        {"wait_until = '{n}'", 7, "name that key in `wait_for`"},
                        {wait + "wait_until = '{n}'", 9, "has no order"},
                        {wait + "wait_until = '{n}'\nhighest = 'text({v})'", 9, "other terms"},
                        {wait + "wait_until = '{n}'\nhighest = '{v}'\nwrap = 8", 9, "`wrap`"},
                        {"key = 'm:{c}:{id}'\nerase_keys = 'msg:{c}:*'", 8, "would find nothing"},
                        {"key = 'm:{c}:{id}'\nerase_keys = 'm:{c}'", 8, "would find nothing"},
                        {"key = 'm:{c}'\nforget_keys = 'm:{c}:*'", 8, "would find nothing"},
                        {"key = '{id}'\nforget_keys = '*'", 8, "may only end it"}});
}

TEST(Refusals, OfASettingGiveTheLineTheTextAndTheFix) {
  expect_refused(head, {{"\nkye = 'k'", 8, "did you mean `key`?\nline 8: kye = 'k'"},
                        {"keep = '1d'", 7, "move it under [database]"},
                        {"[[rules]]", 7, "did you mean `rule`?"},
                        {"timeout = 5s", 7, "put it in quotes: \"5s\""},
                        {"on = 'u'", 7, "keep one of the two"},
                        {"timeout = 30", 7, "as in \"30s\""},
                        {"timeout = '0s'", 7, "must be positive"},
                        {"retry = ['1s',\n'soon']", 8, "\"soon\" is not a duration"},
                        {"key = \u201Ck\u201D", 7, "straight quotes"},
                        {"tombstone = 'true'", 7, "true or false"},
                        {"ties = 'lowest_id'", 7, "did you mean \"lowest-id\"?"},
                        {"key = 'user-{id}'", 7, "write \"user:{id}\""},
                        {"key = 'user: {id}'", 7, "write \"user:{id}\""},
                        {"key = 'user:${id}'", 7, "write \"user:{id}\""},
                        {"key = 'user:{id'", 7, "not closed"},
                        {"key = 'user:{a[0]}'", 7, "{a.b.0}"},
                        {"key = 'user:{id?}'", 7, "leave out the ?"},
                        {"key = 'user:{ids[]}'", 7, "only for `after`"},
                        {"key = 'k'\nlatest = 'at'", 8, "write \"{at}\""},
                        {"key = 'k'\nlatest = '{a}, {b}'", 8, "is not one field"},
                        {"key = 'k'\nlatest = '{a}'\nrank = ['x']", 9, "no field to order"},
                        {"key = 'k'\nhighest = '{a}'\nrank = ['x', 'x']", 9, "twice"},
                        {"[[rule]]\nkey = 'k'", 7, "write on = "},
                        {"[[rule]]\non = 'a '", 8, "write \"a\""},
                        {"[[rule]]\non = ['a', 'b']", 8, "needs a name"},
                        {"[limits]\ndepth = 0", 8, "from 1 to"}});
  expect_refused("", {{"", 1, "`id` is required"},
                      {"[events]\nid = 'eventId'", 2, "write \"{eventId}\""},
                      {"[events]\nid = 'none'\ntype = 'kind'", 3, "write \"{kind}\""},
                      {"[events]\nid = 'none'\n[rule]\non = 'a'", 3, "[[rule]]"}});
}

TEST(Refusals, OfRulesThatContradictPointAtTheLaterSetting) {
  const std::string other = "\n[[rule]]\non = 'u'\n";
  expect_refused(
      head,
      {{"latest = '{at}'", 7, "add `key`"},
       {"key = 'k'\nlatest = '{a}'\nhighest = '{b}'", 9, "keep one"},
       {"key = 'k'\nsequence = '{n}'", 8, "needs `first`"},
       {"[[rule]]\non = 't'", 8, "two rules have this name"},
       {"was = 'old'" + other + "was = 'old'", 10, "only one rule can take over"},
       {other + "was = 't'", 10, "still there"},
       {"key = 'k:{a}'\nexpire = '1d'" + other + "key = 'k:{a}'\nexpire = '2d'", 12,
        "not its `expire`"},
       {"key = 'k:{a}'\nlatest = '{n}'" + other + "key = 'k:{b}'\nhighest = '{n}'", 12, "agree"},
       {"key = 'k:{a}'\n[[rule]]\non = '*'\nkey = 'k:{a}'", 10, "the same key"},
       {"key = 'k'\nhighest = '{s}'\nrank = ['a', 'b']" + other +
            "key = 'k'\nhighest = '{s}'\nrank = ['b', 'a']",
        14, "the same `rank`"},
       {"key = 'payment:{id}'" + other + "after = 'paymnet:{id}'", 10,
        "did you mean \"payment:{id}\"?"},
       {"key = 'payment:{id}'" + other + "after = 't'", 10, "did you mean \"payment:{id}\"?"},
       {"key = 'm:{chat}:{id}'" + other + "after = 'm:{id}'", 10, "external_keys"}});
}

TEST(Refusals, OfAPathToManyEventsShowOneThatIsRight) {
  const std::string rule = "\n[[rule]]\non = 't'";
  expect_refused("[events]\nid = 'none'\n",
                 {{"each = '{data}'" + rule, 3, "\"{data[]}\""},
                  {"each = '{entry[]statuses[]}'" + rule, 3, "no separator"}});
}

TEST(Refusals, SpareRulesThatOnlyLookAlike) {
  for (const char* text :
       {"key = 'user:{from}'\n[[rule]]\nname = 'to'\non = 't'\nkey = 'user:{to}'",
        "key = 'k'\nwhen = '{a}'\n[[rule]]\nname = 'u'\non = 't'\nkey = 'k'\nwhen = 'NOT {a}'",
        "sql = 'DROP TABLE out'\n[[rule]]\non = 'u'\nsql = 'DELETE FROM out'",
        "key = '{kind}:{id}'\nafter = ['user:{u}', '{whole}', 'config:main']"}) {
    EXPECT_NO_THROW(parse_rules(head + text).value()) << text;
  }
}

TEST(Refusals, OfSqlPointAtTheLineWithinIt) {
  expect_refused(head,
                 {{"sql = '''\nSELECT 1;\nUPDATE\n  outt SET a = 1\n'''", 10, "did you mean out?"},
                  {"sql = 'UPDATE out SET a = amount'", 7, "write {amount}"},
                  {"sql = 'UPDATE out SET a = \"paid\"'", 7, "or 'paid' for text"},
                  {"sql = '''SELECT 1,\n:amount'''", 8, "write {amount}"},
                  {"sql = 'SELECT ?'", 7, "nothing is bound to ?"},
                  {"sql = 'SELECT :prior'", 7, "add it to `after`"},
                  {"sql = 'DELETE FROM {table}'", 7, "never for a name"},
                  {"sql = '''\nDELETE FROM out\nDELETE FROM out'''", 8, "with ;"},
                  {"sql = 'COMMIT'", 7, "transaction"},
                  {"sql = 'DELETE FROM inorder_log'", 7, "inorder_"},
                  {"when = '1 IN (SELECT a FROM out)'", 7, "cannot read tables"},
                  {"when = 'amount > 1'", 7, "write {amount}"},
                  {"when = ':ordinal > 1'", 7, "only the event itself"},
                  {"when = ''", 7, "one SQL expression"}});
  expect_refused("[events]\nid = 'none'\n[database]\n",
                 {{"migrations = [\n'CREATE TABLE a (x)',\n'CREATE TABEL b (x)']", 6, "TABEL"},
                  {"migrations = 'nowhere'", 4, "name a folder of .sql files"}});
}

TEST(Refusals, OfWhatIsNotTomlNameTheSlip) {
  expect_refused(head, {{"key\u00A0= 'k'", 7, "no-break space"},
                        {"key = 'k'\rsql = ''", 7, "LF or CRLF"},
                        {"```", 7, "remove the ``` lines"},
                        {"[rule]", 7, "[[rule]]"},
                        {R"({"type":"t"})", 7, "looks like events"},
                        {"// why", 7, "start a comment with #"},
                        {"-- why", 7, "start a comment with #"},
                        {"key: k", 7, "name = \"value\""},
                        {"tombstone = True", 7, "write true"},
                        {"sql = \"SELECT\n1\"", 7, "close the quote"},
                        {R"(key = "a\q")", 7, "'single quotes'"},
                        {"key = 'a' 'b'", 7, "not valid TOML"}});
}

TEST(Refusals, OfAValueOfTheWrongKindSayWhichKind) {
  const std::string counted = "key = 'k'\nfirst = 1\nsequence = ";
  expect_refused(head, {{"key = ['a', 'b']", 7, "one text, not a list"},
                        {"key = 5", 7, "put it in quotes"},
                        {"name = ''", 7, "give the rule one"},
                        {"type = 'u'", 7, "names its types with `on`"},
                        {"zzzzzzzz = 1", 7, "here you can set"},
                        {"key = 'k'\nsequence = '{n}'\nfirst = '1'", 9, "or \"any\""},
                        {counted + "['{a}', '{b}']", 9, "takes one field, and has 2"},
                        {counted + "'{n?}'", 9, "needs a number"},
                        {"key = 'k'\nhighest = []", 8, "from one to four fields"},
                        {"key = 'k'\nhighest = '{a[]}'", 8, "only for `after`"},
                        {"key = 'k'\nhighest = '{a}'\nrank = 'x'", 9, "from lowest to highest"},
                        {"key = 'k:{/a~b}'", 7, "not a JSON Pointer"},
                        {"after = 'p:{a[]}:{b[]}'", 7, "keep one"},
                        {"after = 'p:{a}'", 7, "no rule has a `key`"},
                        {"sql = 'SELECT {a[]}'", 7, "json_each"},
                        {R"(sql = "SELECT '\u0000'")", 7, "NUL"},
                        {"when = '1 1'", 7, "one SQL expression"}});
  expect_refused("", {{"events = 1", 1, "write [events]"},
                      {"[events]\nid = 'none'\n[database]\nkeep = '0s'", 4, "keep for ever"}});
}

TEST(Refusals, OfASettingThatLacksItsPartnerOrHasARivalSayWhich) {
  const std::string highest = "key = 'k'\nhighest = '{n}'\n";
  const std::string counted = "key = 'k'\nsequence = '{n}'\nfirst = 1\n";
  expect_refused(head,
                 {{"tombstone = true", 7, "a tombstone needs a key"},
                  {highest + "tombstone = true", 9, "cannot have an order"},
                  {"erase = true", 7, "belongs to a tombstone"},
                  {"first = 1", 7, "belongs to a sequence"},
                  {"max_gap = 1", 7, "belongs to a sequence"},
                  {counted + "max_gap = 0", 10, "1 or more"},
                  {counted + "after = 'k'", 10, "cannot be used with `sequence`"},
                  {counted + "window = '1s'", 10, "use `timeout` instead"},
                  {highest + "window = '1s'\nafter = 'k'", 10, "cannot be used with `window`"},
                  {highest + "window = '1s'\nwrap = 8", 10, "cannot be used with `window`"},
                  {"wrap = 8", 7, "`wrap` needs"},
                  {highest + "wrap = 1", 9, "2 or more"},
                  {highest + "late = 'apply'", 9, "has late events"},
                  {highest + "max_future = '1h'", 9, "use `latest`"},
                  {"on_timeout = 'apply'", 7, "needs a `timeout`"},
                  {counted + "timeout = '1s'\non_timeout = 'apply'", 11, "always skips"}});
  expect_refused("[events]\nid = 'content'\n[[rule]]\non = 't'\n",
                 {{highest + "wrap = 8", 7, "ids from content"}});
  const std::string other = "[[rule]]\non = 'u'\n" + highest;
  expect_refused(head + highest + other, {{"ties = 'arrival'", 13, "agree"},
                                          {"wrap = 8", 13, "agree"},
                                          {"window = '1s'", 13, "agree"}});
}

TEST(Refusals, OfAFileThatCannotBeReadNameItAndTheCause) {
  const TempDir folder;
  const auto why = [&](const char* name) { return load_rules(folder / name).error().message; };
  EXPECT_THAT(why("absent.toml"), AllOf(HasSubstr("absent.toml"), HasSubstr("No such file")));
  std::filesystem::create_directory(folder / "steps");
  EXPECT_THAT(why("steps"), HasSubstr("directory"));
  write_file(folder / "app.db", "SQLite format 3");
  EXPECT_THAT(why("app.db"), HasSubstr("an SQLite database"));
  write_file(folder / "huge.toml", std::string(100, '#'));
  std::filesystem::resize_file(folder / "huge.toml", 65 << 20);
  EXPECT_THAT(why("huge.toml"), HasSubstr("larger than 64 MiB"));

  write_file(folder / "rules.toml", "[events]\nid = 'none'\n[database]\nmigrations = 'steps'");
  EXPECT_THAT(why("rules.toml"), HasSubstr("it has no .sql file"));
  write_file(folder / "steps/1.sql", "\xFF\xFE-");
  EXPECT_THAT(why("rules.toml"), AllOf(HasSubstr("1.sql"), HasSubstr("UTF-16")));
}

}  // namespace
}  // namespace inorder::test
