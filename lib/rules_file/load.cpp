// Reads a whole rules file, and checks its parts against each other.

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "computed_reader.hpp"
#include "format.hpp"
#include "identity.hpp"
#include "inorder/rules_file.hpp"
#include "json.hpp"
#include "key_checks.hpp"
#include "migrations.hpp"
#include "pieces.hpp"
#include "rule_reader.hpp"
#include "source.hpp"
#include "source_tables.hpp"
#include "sql_check.hpp"

namespace inorder::rules_file {

namespace {

class Loader {
 public:
  Loader(const Source& source, const RulesContext& context)
      : source_(source), database_(context.database), options_(context.options) {}

  RulesFile load() && {
    source_.check_table(source_.root(), file_settings);
    read_events(table("events", events_settings));
    read_database(table("database", database_settings));
    read_limits(table("limits", limits_settings));
    written_ = read_rules(source_, format_, calculator_);
    list_table_headers();
    rules_.read_again_by(
        [format = format_](const Event& stored) { return read_stored(format, stored); });
    for (const WrittenRule& each : written_) rules_.add(each.rule);
    refuse_fault(rules_);
    check_shared_keys();
    link_keys(source_, written_, external_keys_);
    check_restarts();
    check_constant_type();
    check_sql(source_, written_, migrations_, database_, options_);
    return {std::move(rules_), std::move(options_), EventFormat(format_), linger_,
            read_source_tables(source_)};
  }

 private:
  /// An empty one if the file has none.
  const Node& table(std::string_view name, const std::vector<std::string>& settings) {
    static const Node none{.type = Node::Type::table};
    const Node* found = find(source_.root(), name);
    if (found != nullptr) source_.check_table(*found, settings);
    return found != nullptr ? *found : none;
  }

  void read_events(const Node& events) {
    type_ = find(events, "type");
    Paths& paths = format_->paths;
    event_uses_ = read_computed_fields(source_, type_, *format_, calculator_);
    const Node* each = find(events, "each");
    if (each != nullptr) {
      format_->each =
          source_.parsed(*each, [&](std::string_view text) { return Each(text, paths); });
    }
    const Node* id = find(events, "id");
    if (id == nullptr) {
      source_.refuse(events,
                     "`id` is required under [events], to tell a redelivery from a new event: "
                     "write id = \"{eventId}\" to name a field, id = \"content\" if equal events "
                     "are one, or id = \"none\"");
    }
    if (source_.text(*id) == "content") {
      rules_.identify_by_content();
    } else if (id->text != "none") {
      format_->id = single_template(source_, *id, format_->paths, true);
      if (format_->id->is_constant()) {
        source_.refuse(*id, "`id` has no field, so all events would share it: write " +
                                quote("{" + id->text + "}") + R"(, "content" or "none")");
      }
    }
    const Node* id_was = find(events, "id_was");
    rules_.name_ids({name_of_ids(events, find(source_.root(), "fields")),
                     id_was != nullptr ? source_.text(*id_was) : ""});
    // An id from content covers the envelope too: without it, equal elements that belong to two
    // accounts would be one event.
    compare_as_json(rules_, each == nullptr || rules_.ids_from_content() ? "" : each->text);
    Uses id_uses = paths.take_uses();
    const auto reads_element = [&](const Uses::value_type& use) {
      const Slot element = format_->each->slot();
      return paths.is_within(use.first, element) || paths.is_within(element, use.first);
    };
    format_->id_needs_position = format_->each && std::ranges::none_of(id_uses, reads_element);
    event_uses_.merge(id_uses);
    if (const Node* meaning = find(events, "on_conflict")) {
      rules_.on_conflict(static_cast<OnConflict>(source_.choice(*meaning, {"park", "duplicate"})));
    }
    Paths unread;
    for (const Node& key : items(find(events, "external_keys"))) {
      external_keys_.push_back(
          source_.parsed(key, [&](std::string_view text) { return Template(text, unread); }));
    }
  }

  [[nodiscard]] Duration positive(const Node& node, const std::string& otherwise) const {
    const Duration length = source_.duration(node);
    if (length > Duration::zero()) return length;
    source_.refuse(node, "`" + node.name + "` must be positive: leave it out " + otherwise);
  }

  void read_database(const Node& database) {
    for (const Node& node : database.children) {
      if (node.name == "migrations") migrations_ = read_migrations(source_, node);
      if (node.name == "linger") linger_ = source_.duration(node);
      if (node.name == "grace") options_.grace = source_.duration(node);
      if (node.name == "foreign_keys") options_.foreign_keys = source_.boolean(node);
      if (node.name == "handler_timeout") options_.handler_timeout = positive(node, "for 30s");
      if (node.name == "keep") options_.keep.events = positive(node, "to keep for ever");
      if (node.name == "keep_ids") options_.keep.ids = positive(node, "to keep for ever");
    }
    if (migrations_.empty()) return;
    options_.migrations.clear();
    for (const WrittenMigration& step : migrations_) options_.migrations.push_back(step.sql);
  }

  void read_limits(const Node& limits) {
    const auto read = [&](std::string_view name, std::int64_t most, std::size_t& limit) {
      const Node* node = find(limits, name);
      if (node == nullptr) return;
      if (source_.integer(*node) < 1 || node->integer > most) {
        source_.refuse(*node, "`" + node->name + "` must be from 1 to " + std::to_string(most));
      }
      limit = static_cast<std::size_t>(node->integer);
    };
    constexpr std::int64_t longest_value = 900'000'000;  // A row of SQLite's holds a billion bytes.
    read("event_bytes", longest_value, options_.limits.payload_bytes);
    format_->body_bytes = std::max(format_->body_bytes, options_.limits.payload_bytes);
    read("body_bytes", longest_value, format_->body_bytes);
    read("name_bytes", 1 << 24, options_.limits.name_bytes);
    read("prerequisites", longest_value, options_.limits.prerequisites);
    read("depth", deepest_json, format_->depth);
    format_->limits = options_.limits;
  }

  /// If all rows have one type, a table needs the columns of all its rules. Otherwise it may hold
  /// only some types, so those of any one rule will do.
  void list_table_headers() {
    const Paths& paths = format_->paths;
    const auto add = [&](const Uses& uses, std::set<std::string>& header) {
      for (const auto& [slot, optional] : uses) {
        if (!optional) header.insert(paths.name(paths.top(slot)));
      }
    };
    std::set<std::string> common;
    add(event_uses_, common);
    for (const WrittenRule& each : written_) {
      if (!format_->type->is_constant()) {
        add(each.uses, format_->headers.emplace_back(common));
      } else if (type_position(each.rule, type_->text)) {
        add(each.uses, common);
      }
    }
    if (format_->headers.empty()) format_->headers.push_back(common);
  }

  void refuse_fault(const Rules& rules) const {
    const std::optional<RuleFault> fault = rules.find_fault();
    if (!fault) return;
    // Two rules may have one name, so the rule at fault is found by adding them one at a time.
    Rules so_far;
    if (rules.ids_from_content()) so_far.identify_by_content();
    for (std::size_t i = 0; i < written_.size(); ++i) {
      so_far.add(rules.list()[i]);
      const std::optional<RuleFault> first = so_far.find_fault();
      if (!first) continue;
      const Node& table = *written_[i].table;
      const Node* setting = find(table, first->setting);
      if (setting == nullptr && first->setting == "name") setting = find(table, "on");
      source_.refuse(setting != nullptr ? *setting : table,
                     "rule " + quote(first->rule) + ": " + first->message);
    }
    source_.refuse(source_.root(), fault->message);
  }

  /// `chat:{id}` and `chat:{chatId}` build the same keys, though not for the same event.
  void check_shared_keys() const {
    std::map<std::string, std::vector<const WrittenRule*>> by_shape;
    Rules apart;
    for (const WrittenRule& each : written_) {
      Rule rule = each.rule;
      rule.types = {std::to_string(apart.list().size())};
      if (each.json->key) {
        std::vector<const WrittenRule*>& sharers = by_shape[each.json->key->shape()];
        for (const WrittenRule* earlier : sharers) {
          check_ranks(*earlier, each);
          check_overlap(*earlier, each);
        }
        sharers.push_back(&each);
        rule.key_template = sharers.front()->json->key->text();
      }
      apart.add(std::move(rule));
    }
    refuse_fault(apart);
  }

  void check_ranks(const WrittenRule& earlier, const WrittenRule& later) const {
    const std::vector<std::string>& ours = later.json->terms.rank;
    const std::vector<std::string>& theirs = earlier.json->terms.rank;
    const auto [a, b] = std::ranges::mismatch(ours, theirs);
    if (a == ours.end() || b == theirs.end()) return;
    source_.refuse(*find(*later.table, "rank"), "this rule shares its key with rule " +
                                                    quote(earlier.rule.name) + ", and ranks " +
                                                    quote(*a) + " where that has " + quote(*b) +
                                                    ": give both the same `rank`");
  }

  /// Rules with different conditions may never take the same event, so only a run can tell.
  void check_overlap(const WrittenRule& earlier, const WrittenRule& later) const {
    const auto when = [](const WrittenRule& rule) {
      const Node* node = find(*rule.table, "when");
      return node == nullptr ? "" : node->text;
    };
    if (earlier.rule.key_template != later.rule.key_template || when(earlier) != when(later))
      return;
    for (const auto& [a, b] : {std::pair(&earlier, &later), std::pair(&later, &earlier)}) {
      for (const std::string& type : a->rule.types) {
        if (!type_position(b->rule, type)) continue;
        source_.refuse(*find(*later.table, "key"),
                       "rules " + quote(earlier.rule.name) + " and " + quote(later.rule.name) +
                           " would give an event of type " + quote(type) + " the same key, " +
                           quote(later.rule.key_template) +
                           ": join their `sql` in one rule, or give one a key of its own");
      }
    }
  }

  /// Without ids, a redelivery of the first two numbers would look like a restart.
  void check_restarts() const {
    if (format_->id || rules_.ids_from_content()) return;
    for (const WrittenRule& each : written_) {
      if (each.rule.policy.on_restart != OnRestart::follow) continue;
      source_.refuse(*find(*each.table, "on_restart"),
                     "on_restart = \"follow\" needs ids, to tell a redelivery from a new run: give "
                     "`id` under [events] a field or \"content\", or remove `on_restart`");
    }
  }

  /// A word alone gives every event that type, which is a slip unless some rule takes it.
  void check_constant_type() const {
    if (!format_->type->is_constant()) return;
    const auto takes = [&](const Rule& rule) {
      return type_position(rule, type_->text).has_value();
    };
    if (std::ranges::any_of(rules_.list(), takes)) return;
    source_.refuse(*type_, "`type` has no field, and no rule takes the type " + quote(type_->text) +
                               ": write " + quote("{" + type_->text + "}") + " to name a field");
  }

  const Source& source_;
  const std::filesystem::path& database_;
  Options options_;
  Rules rules_;
  std::optional<Duration> linger_;
  std::shared_ptr<Format> format_ = std::make_shared<Format>();
  /// Makes the database for expressions when the first needs it.
  std::function<std::shared_ptr<Calculator>()> calculator_ =
      [this, made = std::shared_ptr<Calculator>()]() mutable {
        return made ? made : made = std::make_shared<Calculator>(options_);
      };
  const Node* type_ = nullptr;
  Uses event_uses_;  ///< What the type and the id read.
  std::vector<Template> external_keys_;
  std::vector<WrittenMigration> migrations_;
  std::vector<WrittenRule> written_;
};

}  // namespace

}  // namespace inorder::rules_file

namespace inorder {

Result<RulesFile> parse_rules(std::string_view text, const RulesContext& context,
                              const std::filesystem::path& name) {
  return attempt([&] {
    const rules_file::Source source(text, name);
    return rules_file::Loader(source, context).load();
  });
}

Result<RulesFile> load_rules(const std::filesystem::path& file, const RulesContext& context) {
  return attempt([&] { return parse_rules(rules_file::read_text_file(file), context, file); });
}

}  // namespace inorder
