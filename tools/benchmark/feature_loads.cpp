#include "feature_loads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string_view>

namespace inorder::bench {
namespace {

using Number = std::int64_t;

constexpr const char* keeps_row = "sql = 'REPLACE INTO things VALUES ({k}, {n})'\n";
constexpr const char* by_highest = "key = 'thing:{k}'\nhighest = '{n}'\n";
constexpr const char* by_sequence = "key = 'thing:{k}'\nsequence = '{n}'\n";

/// One of `count`, in no order.
Number scattered(Number at, Number count) { return at * 7919 % count; }

/// Each ten lines in reverse.
Number jittered(Number at) { return at - at % 10 + 9 - at % 10; }

std::string event(std::string_view type, Number id, const auto& key, const auto& number,
                  std::string_view more = "") {
  return fmt::format(R"({{"type":"{}","id":"e{}","k":"{}","n":{}{}}})", type, id, key, number,
                     more);
}

/// Ten events for each key.
std::string usual(Number at, Number size) { return event("e", at, scattered(at, size / 10), at); }

/// A hundred sequences, in which most numbers come early.
std::string numbered(Number at, Number /*size*/) {
  return event("e", at, at % 100, jittered(at / 100) + 1);
}

std::string rule(std::string_view type, std::string_view settings,
                 std::string_view sql = keeps_row) {
  return fmt::format("[[rule]]\non = '{}'\n{}{}", type, settings, sql);
}

struct Tables {
  std::string events = "id = '{id}'\n";
  std::string database{};
  std::string rows{};  ///< SQL that fills the app's table.
};

std::string file(std::string_view rules, const Tables& tables = {}) {
  return fmt::format(
      "[events]\n{}[database]\n{}migrations = ['CREATE TABLE things (k TEXT PRIMARY KEY, n) "
      "WITHOUT "
      "ROWID;{}']\n{}",
      tables.events, tables.database, tables.rows, rules);
}

auto always(std::string_view rules, const Tables& tables = {}) {
  return [text = file(rules, tables)](Number) { return text; };
}

std::string rules_for(int count, const std::function<std::string(int)>& make) {
  std::string rules;
  for (int at = 0; at < count; ++at) rules += make(at);
  return rules;
}

std::vector<FeatureLoad> shapes_of_input() {
  const std::string plain = rule("e", by_highest);
  return {
      {"plain", always(plain), usual},
      {"keys of 500 bytes", always(plain),
       [](Number at, Number size) {
         return event("e", at, fmt::format("{:x<500}", scattered(at, size / 10)), at);
       }},
      {"payloads of 5 kB", always(plain),
       [](Number at, Number size) {
         return event("e", at, scattered(at, size / 10), at, fmt::format(R"(,"t":"{:5000}")", ""));
       }},
      {"ids from content", always(plain, {.events = "id = 'content'\n"}), usual},
      {"200 rules",
       always(rules_for(200, [](int at) { return rule(fmt::format("e{}", at), by_highest); })),
       [](Number at, Number size) {
         return event(fmt::format("e{}", at % 200), at, scattered(at, size / 10), at);
       }},
      {"three rules an event",
       always(rules_for(
           3,
           [](int at) {
             return rule("e",
                         fmt::format("name = 'r{0}'\nkey = 'r{0}:{{k}}'\nhighest = '{{n}}'\n", at));
           })),
       usual},
      {"two events a body",
       always(rule("e", "key = 'thing:{all.k}'\nhighest = '{all.n}'\n", ""),
              {.events = "id = '{all.id}'\neach = '{all[]}'\n"}),
       [](Number at, Number size) {
         return fmt::format(R"({{"type":"e","all":[{},{}]}})", usual(2 * at, size),
                            usual(2 * at + 1, size));
       }},
      {"computed fields", always("[fields]\nk = 'lower({k})'\nn = '{n} + 1'\n" + plain), usual},
      {"a table", always(plain),
       [](Number at, Number size) {
         return fmt::format("e,e{0},{1},{0}", at, scattered(at, size / 10));
       },
       "type,id,k,n\n"}};
}

std::vector<FeatureLoad> orders() {
  const std::string from_one = by_sequence + std::string("first = 1\n");
  return {{"versions of text", always(rule("e", "key = 'thing:{k}'\nhighest = 'natural({n})'\n")),
           [](Number at, Number size) {
             return event("e", at, scattered(at, size / 10), fmt::format(R"("bin.{}")", at));
           }},
          {"sequences with a time-out", always(rule("e", from_one + "timeout = '1h'\n")), numbered},
          {"ranges and snapshots",
           always(rule("snapshot", by_sequence + std::string("snapshot = true\n")) +
                  rule("e", by_sequence + std::string("through = '{last}'\nfirst = 'snapshot'\n"))),
           [](Number at, Number) {
             const Number first = jittered(at / 100) * 3;
             if (first % 300 == 0) return event("snapshot", at, at % 100, first + 2);
             return event("e", at, at % 100, first, fmt::format(R"(,"last":{})", first + 2));
           }},
          {"restarts that are followed", always(rule("e", from_one + "on_restart = 'follow'\n")),
           [](Number at, Number) { return event("e", at, at % 100, at / 100 % 20 + 1); }},
          {"waiting for a version",
           always(rule(
               "e", by_highest + std::string("wait_for = 'thing:{k}'\nwait_until = '{base?}'\n"))),
           [](Number at, Number) {
             const Number number = jittered(at / 100);
             return event("e", at, at % 100, number,
                          number == 0 ? "" : fmt::format(R"(,"base":{})", number - 1));
           }},
          {"a window",
           always(rule("e", by_highest + std::string("window = '20ms'\nlate = 'apply'\n"))), usual},
          {"a seed of a row for each event",
           [](Number size) {
             return file(rule("e", by_highest + std::string("seed = 'SELECT k, n FROM things'\n")),
                         {.rows = fmt::format(
                              "WITH c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c LIMIT {})"
                              " INSERT INTO things SELECT n, n FROM c",
                              size)});
           },
           usual}};
}

std::vector<FeatureLoad> upkeep() {
  const std::string messages = rule("e", "key = 'thing:{k}:{n}'\n");
  const auto with_ten = [](Number at, Number size) {
    return event(at % (size / 10) == size / 20 ? "clear" : "e", at, at / 100, at);
  };
  return {{"one handler in 100 fails",
           always(rule("e", by_highest + std::string("retry = ['1h']\n"),
                       "sql = ['REPLACE INTO things VALUES ({k}, {n})',"
                       " 'INSERT INTO things SELECT {k}, 0 WHERE {n} % 100 = 0']\n")),
           usual},
          {"expire and keep",
           always(rule("e", "key = 'thing:{id}'\nexpire = '20ms'\n"),
                  {.database = "keep = '20ms'\nkeep_ids = '20ms'\n"}),
           usual},
          {"one key in ten is erased",
           always(rule("e", by_highest) +
                  rule("gone", "key = 'thing:{k}'\ntombstone = true\nerase = true\n", "")),
           [](Number at, Number) { return event(at % 100 == 99 ? "gone" : "e", at, at / 10, at); }},
          {"ten prefixes are erased",
           always(messages + rule("clear", "erase_keys = 'thing:{k}:*'\n", "")), with_ten},
          {"ten prefixes are forgotten",
           always(messages + rule("clear", "forget_keys = 'thing:{k}:*'\n", "")), with_ten}};
}

}  // namespace

std::vector<FeatureLoad> feature_loads() {
  std::vector<FeatureLoad> loads;
  for (const auto group : {shapes_of_input, orders, upkeep})
    std::ranges::move(group(), std::back_inserter(loads));
  return loads;
}

}  // namespace inorder::bench
