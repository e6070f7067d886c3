#include "with_library.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

namespace inorder::bench {

RuleBuilder<Message> rule_on(Rules& rules, const std::string& type) {
  return rules.on<Message>(type, decode);
}

std::function<void(Transaction&, const Message&)> handler_of(std::string_view type) {
  return [sql = std::string_view(handler_sql(type))](Transaction& tx, const Message& message) {
    tx.exec(sql, message.thing, message.number, message.note);
  };
}

Rules rules_for_all_jobs() {
  Rules rules;
  rule_on(rules, "status").key(under("status")).latest(time_of).apply(handler_of("status"));
  rule_on(rules, "created").key(under("payment")).apply(handler_of("created"));
  rule_on(rules, "paid").after(under("payment")).apply(handler_of("paid"));
  rule_on(rules, "reading")
      .key(under("stream"))
      .sequence(&Message::number, 1)
      .apply(handler_of("reading"));
  return rules;
}

Store open_store(const std::filesystem::path& file, Rules rules) {
  return Store::open(file, std::move(rules), {.migrations = {app_table}}).value();
}

std::string write_rules_file(const std::filesystem::path& folder) {
  const std::filesystem::path name = folder / "rules.toml";
  std::ofstream file(name);
  file << fmt::format("[events]\nid = '{{id}}'\n[database]\nmigrations = ['{}']\n", app_table);
  const auto rule = [&](const char* type, const char* settings) {
    std::string sql = handler_sql(type);
    boost::replace_all(sql, "?1", "{thing}");
    boost::replace_all(sql, "?2", "{n}");
    boost::replace_all(sql, "?3", "{note}");
    file << fmt::format("[[rule]]\non = '{}'\n{}\nsql = '{}'\n", type, settings, sql);
  };
  rule("status", "key = 'status:{thing}'\nlatest = '{n}'");
  rule("created", "key = 'payment:{thing}'");
  rule("paid", "after = 'payment:{thing}'");
  rule("reading", "key = 'stream:{thing}'\nsequence = '{n}'\nfirst = 1");
  return name;
}

}  // namespace inorder::bench
