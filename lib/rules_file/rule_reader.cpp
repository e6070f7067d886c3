#include "rule_reader.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "condition.hpp"
#include "sql_check.hpp"

namespace inorder::rules_file {

namespace {

class RuleReader {
 public:
  RuleReader(const Source& source, const std::shared_ptr<Format>& format, const Node& table)
      : source_(source), paths_(format->paths), table_(table) {
    json_->format = format;
  }

  /// `calculator` is made when the first rule needs it.
  WrittenRule read(const Options& options, std::shared_ptr<Calculator>& calculator) && {
    source_.check_table(table_, rule_settings);
    read_types();
    read_keys();
    read_order();
    read_rank();
    read_policy();
    if (const Node* when = setting("when")) {
      if (!calculator) calculator = std::make_shared<Calculator>(options);
      read_when(*when, calculator);
    }
    std::vector<const Node*> statement_nodes = read_sql();
    rule_.read = [json = json_](const Event& event, Claim& claim) {
      return json->read(event, claim);
    };
    if (!json_->statements.empty()) {
      rule_.handle = [json = json_](Transaction& tx, const Claim& claim) {
        json->handle(tx, claim);
      };
    }
    return {std::move(rule_), json_, &table_, std::move(statement_nodes)};
  }

 private:
  [[nodiscard]] const Node* setting(std::string_view name) const { return find(table_, name); }

  void read_types() {
    const Node* on = setting("on");
    if (items(on).empty()) {
      source_.refuse(on != nullptr ? *on : table_,
                     "this rule takes no events: write on = \"Type\", or a list of types");
    }
    for (const Node& type : items(on)) {
      if (trimmed(source_.text(type)) != type.text) {
        source_.refuse(type,
                       "a type is matched exactly, and this one starts or ends with a space: "
                       "write " +
                           quote(trimmed(type.text)));
      }
      rule_.types.push_back(type.text);
    }
    if (const Node* name = setting("name")) {
      rule_.name = source_.text(*name);
      if (rule_.name.empty()) source_.refuse(*name, "`name` is empty: give the rule one");
    } else if (rule_.types.size() == 1) {
      rule_.name = rule_.types.front();
    } else {
      source_.refuse(*on, "a rule with several types needs a name: add name = \"...\"");
    }
  }

  void read_keys() {
    if (const Node* key = setting("key")) {
      json_->key = single_template(source_, *key, paths_);
      rule_.key_template = key->text;
      rule_.policy.keyed = true;
    }
    for (const Node& after : items(setting("after"))) {
      json_->after.push_back(
          source_.parsed(after, [&](std::string_view text) { return Template(text, paths_); }));
      rule_.policy.has_prerequisites = true;
    }
  }

  void read_order() {
    constexpr std::array<std::pair<std::string_view, Order>, 3> orders{
        {{"latest", Order::latest}, {"highest", Order::highest}, {"sequence", Order::sequence}}};
    const Node* chosen = nullptr;
    for (const Node& node : table_.children) {
      const auto* order =
          std::ranges::find(orders, node.name, [](auto each) { return each.first; });
      if (order == orders.end()) continue;
      if (chosen != nullptr) {
        source_.refuse(node, "a rule has one order, and this one has both `" + chosen->name +
                                 "` and `" + node.name + "`: keep one");
      }
      chosen = &node;
      rule_.policy.order = order->second;
    }
    if (chosen == nullptr) return;
    const bool in_sequence = rule_.policy.order == Order::sequence;
    const std::span<const Node> terms = items(chosen);
    if (terms.empty() || terms.size() > (in_sequence ? 1 : Version::max_terms)) {
      source_.refuse(*chosen, "`" + chosen->name + "` takes " +
                                  (in_sequence ? "one field" : "from one to four fields") +
                                  ", and has " + std::to_string(terms.size()));
    }
    for (const Node& term : terms) json_->terms.fields.push_back(read_term(term, !in_sequence));
    json_->terms.first_is_time = rule_.policy.order == Order::latest;
    rule_.policy.terms = terms.size();
  }

  Field read_term(const Node& term, bool may_be_optional) {
    return source_.parsed(term, [&](const std::string& written) {
      std::string_view text = trimmed(written);
      if (!text.starts_with('{')) {
        const bool is_name = !text.empty() && text.find_first_of("{}") == std::string_view::npos;
        throw Mistake(quote(written) + " is not a field: write " +
                      quote(is_name ? "{" + std::string(text) + "}" : "{name}"));
      }
      Field field = Field::take_from(text, paths_);
      if (!text.empty()) {
        throw Mistake(quote(written) + R"( is not one field: write several as ["{a}", "{b}"])");
      }
      if (field.each) throw Mistake(field.written + " is only for `after`: leave out the []");
      if (field.optional && !may_be_optional) {
        throw Mistake("every event of a sequence needs a number: leave out the ?");
      }
      return field;
    });
  }

  void read_rank() {
    const Node* rank = setting("rank");
    if (rank == nullptr) return;
    Terms& terms = json_->terms;
    if (rule_.policy.order == Order::sequence ||
        terms.fields.size() <= (terms.first_is_time ? 1 : 0)) {
      source_.refuse(*rank,
                     "`rank` has no field to order: write highest = \"{status}\", or "
                     "latest = [\"{at}\", \"{status}\"]");
    }
    if (rank->type != Node::Type::list || rank->children.empty()) {
      source_.refuse(*rank, R"(`rank` lists words from lowest to highest: ["queued", "done"])");
    }
    for (const Node& word : rank->children) {
      if (std::ranges::count(terms.rank, source_.text(word)) > 0) {
        source_.refuse(word, "`rank` has " + quote(word.text) + " twice: keep one");
      }
      terms.rank.push_back(word.text);
    }
  }

  void read_policy() {
    Policy& policy = rule_.policy;
    for (const Node& node : table_.children) {
      const std::string& name = node.name;
      if (name == "tombstone") policy.tombstone = source_.boolean(node);
      if (name == "erase") policy.erase = source_.boolean(node);
      if (name == "wrap") policy.wrap = source_.integer(node);
      if (name == "max_gap") policy.max_gap = source_.integer(node);
      if (name == "window") policy.window = source_.duration(node);
      if (name == "timeout") policy.timeout = source_.duration(node);
      if (name == "max_future") policy.max_future = source_.duration(node);
      if (name == "first") policy.first_is_any = node.text == "any";
      if (name == "first" && !policy.first_is_any) policy.first = source_.integer(node);
      // The words stand in the order of their enumerators.
      if (name == "ties") policy.ties = word<Ties>(node, {"highest-id", "lowest-id", "arrival"});
      if (name == "late") policy.late = word<Late>(node, {"park", "apply"});
      if (name == "on_timeout") {
        policy.on_timeout = word<OnTimeout>(node, {"park", "discard", "apply"});
      }
      if (name == "retry") {
        policy.retry.clear();
        for (const Node& pause : items(&node)) policy.retry.push_back(source_.duration(pause));
      }
    }
  }

  template <class Enum>
  [[nodiscard]] Enum word(const Node& node, const std::vector<std::string>& words) const {
    return static_cast<Enum>(source_.choice(node, words));
  }

  std::vector<Statement> statements_of(const Node& node) {
    return source_.parsed(node,
                          [&](std::string_view sql) { return parse_statements(sql, paths_); });
  }

  void read_when(const Node& when, const std::shared_ptr<Calculator>& calculator) {
    std::vector<Statement> parts = statements_of(when);
    if (parts.size() != 1) {
      source_.refuse(when, "`when` must be one SQL expression, as in \"{amount} > 0\"");
    }
    for (const Binding& binding : parts.front().bindings) {
      if (binding.source == Binding::Source::ordinal || binding.source == Binding::Source::prior) {
        source_.refuse(when,
                       "`when` sees only the event itself: test " + binding.written + " in `sql`",
                       binding.offset);
      }
    }
    try {
      json_->when = std::make_shared<Condition>(calculator, parts.front().sql);
    } catch (const SQLite::Exception& error) {
      refuse_condition(source_, when, error.what());
    }
    json_->when_bindings = std::move(parts.front().bindings);
  }

  std::vector<const Node*> read_sql() {
    std::vector<const Node*> nodes;
    for (const Node& node : items(setting("sql"))) {
      for (Statement& statement : statements_of(node)) {
        for (const Binding& binding : statement.bindings) check_prior(node, binding);
        json_->statements.push_back(std::move(statement));
        nodes.push_back(&node);
      }
    }
    return nodes;
  }

  void check_prior(const Node& node, const Binding& binding) const {
    const std::vector<Template>& after = json_->after;
    if (binding.source != Binding::Source::prior || binding.prior < after.size() ||
        std::ranges::any_of(after, &Template::is_many)) {
      return;
    }
    source_.refuse(node,
                   binding.written + " is the payload of prerequisite " +
                       std::to_string(binding.prior + 1) + ", and this rule has " +
                       std::to_string(after.size()) + ": add it to `after`",
                   binding.offset);
  }

  const Source& source_;
  Paths& paths_;
  const Node& table_;
  Rule rule_;
  std::shared_ptr<JsonRule> json_ = std::make_shared<JsonRule>();
};

}  // namespace

Template single_template(const Source& source, const Node& node, Paths& paths,
                         bool may_be_optional) {
  return source.parsed(node, [&](std::string_view text) {
    Template built(text, paths);
    if (built.is_many()) throw Mistake("a field with [] is only for `after`: leave out the []");
    if (built.is_optional() && !may_be_optional) {
      throw Mistake("it cannot do without a field: leave out the ?" +
                    std::string(node.name == "key" ? ", and pass over events with `when`" : ""));
    }
    return built;
  });
}

std::vector<WrittenRule> read_rules(const Source& source, const std::shared_ptr<Format>& format,
                                    const Options& options) {
  const Node* tables = find(source.root(), "rule");
  if (tables != nullptr && tables->type != Node::Type::list) {
    source.refuse(*tables, "start each rule with [[rule]], in double brackets");
  }
  std::vector<WrittenRule> rules;
  std::shared_ptr<Calculator> calculator;
  for (const Node& table : items(tables)) {
    rules.push_back(RuleReader(source, format, table).read(options, calculator));
  }
  return rules;
}

}  // namespace inorder::rules_file
