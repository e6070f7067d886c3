#include "engine/rulebook.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/id_change.hpp"
#include "model/policy.hpp"

namespace inorder::engine {
namespace {

constexpr std::size_t most_types_remembered = 1024;

bool changes_key(const storage::StoredRule& before, const Rule& rule) {
  const std::string_view old = key_template_of(before);
  return !old.empty() && !rule.key_template.empty() && old != rule.key_template;
}

void require_same_key(storage::Storage& storage, const storage::StoredRule& before,
                      const Rule& rule) {
  const std::string_view old = key_template_of(before);
  if (!changes_key(before, rule) || rule.key_was == old) return;
  storage.flush();
  for (const auto& [id, sharer] : storage.rules.all()) {
    if (key_template_of(sharer) != old || !storage.rules.has_watermarks(id)) continue;
    throw Exception(Code::bad_rules,
                    "rule " + in_quotes(rule.name) + ": its key was " + in_quotes(old) +
                        " and is now " + in_quotes(rule.key_template) +
                        ", so it may miss the watermarks that it has, and old events could run "
                        "again. Put the key back; or, if the change is meant, add key_was = " +
                        in_quotes(old) + ", and a seed to set the new keys from your rows");
  }
}

/// The rule that this one was, if the store still has it and something of it is left.
std::optional<RuleId> earlier_self(storage::Storage& storage, const Rule& rule) {
  const std::optional<RuleId> was =
      rule.was.empty() || rule.was == rule.name ? std::nullopt : storage.rules.named(rule.was);
  if (!was || storage.rules.at(*was).current || !storage.rules.named(rule.name)) return was;
  bool has_verdicts = false;
  for (const auto& [what, count] : storage.journal.index.tally().counts)
    has_verdicts |= what.first == *was && count != 0;
  storage.pending.each_matching({}, was, {}, [&](const auto&) { has_verdicts = true; });
  return has_verdicts ? was : std::nullopt;
}

/// Usually the number stays and only the name changes. But the store may have been opened with the
/// new name before `was` was added, or with the old one since.
void take_over(storage::Storage& storage, RuleId was, const Rule& rule) {
  const std::optional<RuleId> own = storage.rules.named(rule.name);
  if (!own) return storage.rules.rename(was, rule.name);
  storage.flush();
  storage.rules.merge(was, *own);
  storage.pending.forget();
  if (const std::optional<Version> expired = storage.expired.greatest(was))
    storage.expired.raise(*own, *expired);
  if (storage.rules.at(was).seeded) storage.rules.mark_seeded(*own);
  if (storage.rules.at(was).waiting != storage.rules.at(*own).waiting)
    storage.pending.mark_waiters_woken(*own);
  ++storage.state.resets;
  storage.watermarks.forget();
}

/// Deals the numbers of rules that may share a window out among them, as declared. Unlike a
/// position, such a turn means the same to a process or a release that has other rules.
void deal_window_turns(std::vector<BoundRule>& rules) {
  std::map<std::string_view, std::set<RuleId>> numbers;
  for (const BoundRule& rule : rules) {
    if (rule.policy.window) numbers[rule.ordering].insert(rule.id);
  }
  for (BoundRule& rule : rules) {
    if (!rule.policy.window) continue;
    std::set<RuleId>& left = numbers.at(rule.ordering);
    rule.window_turn = left.extract(left.begin()).value();
  }
}

}  // namespace

// It takes the key back out of what `stored` made, in this format or the first.
std::string_view key_template_of(const storage::StoredRule& rule) {
  const std::string start = rule.ordering + ", key ";
  std::string_view text = rule.waiting;
  if (!text.starts_with(start)) return {};
  text.remove_prefix(start.size());
  for (const std::string_view setting : {", timeout ", ", first ", ", after"}) {
    const std::size_t at = text.rfind(setting);
    if (at != text.npos && text.find_first_not_of("-0123456789", at + setting.size()) == text.npos)
      text = text.substr(0, at);
  }
  return text;
}

Rulebook::Rulebook(const Rules& rules)
    : ids_from_content(rules.ids_from_content()),
      id_scheme(rules.id_scheme()),
      on_conflict(rules.on_conflict()),
      read_again(rules.read_again()),
      content_name_(rules.content_name()),
      content_(rules.content()) {
  for (const Rule& rule : rules.list()) {
    rules_.push_back({rule, whole_event, rules_.size(), describe_ordering(rule.policy)});
  }
}

storage::StoredRule Rulebook::stored(const BoundRule& rule,
                                     const storage::StoredRule& before) const {
  const Policy& policy = rule.policy;
  std::string waiting = rule.ordering;
  if (!rule.key_template.empty()) waiting += ", key " + rule.key_template;
  if (policy.has_prerequisites) waiting += ", after";
  if (policy.first) waiting += ", first " + std::to_string(*policy.first);
  if (policy.timeout) waiting += ", timeout " + std::to_string(policy.timeout->count());
  return {.name = rule.name,
          .ordering = rule.ordering,
          .waiting = waiting,
          .current = true,
          .seeded = before.seeded && !changes_key(before, rule),  // New keys are not set yet.
          .tombstone = policy.tombstone,
          .ids = id_scheme.name.empty() ? before.ids : id_scheme.name,
          .content = content_name_.empty() ? "unnamed" : content_name_};
}

bool Rulebook::recognise(storage::Storage& storage) {
  by_id_.clear();
  for (BoundRule& rule : rules_) {
    rule.id = storage.rules.named(rule.name).value_or(whole_event);
    const storage::StoredRule& known = storage.rules.at(rule.id);
    if (known != stored(rule, known)) return false;
    by_id_.resize(std::max(by_id_.size(), static_cast<std::size_t>(rule.id) + 1));
    by_id_[rule.id] = &rule;
  }
  deal_window_turns(rules_);
  const auto is_renamed = [&](const Rule& rule) { return earlier_self(storage, rule).has_value(); };
  if (std::ranges::any_of(rules_, is_renamed)) return false;
  // A store opened with no rules, to repair it, says nothing about which rules have gone.
  return rules_.empty() || std::ranges::count_if(storage.rules.all(), [](const auto& each) {
                             return each.second.current;
                           }) == std::ssize(rules_);
}

void Rulebook::enrol(storage::Storage& storage) {
  require_same_ids(storage, *this);
  for (const BoundRule& rule : rules_) {
    const std::optional<RuleId> was = earlier_self(storage, rule);
    for (const std::optional<RuleId>& id : {was, storage.rules.named(rule.name)}) {
      if (id) require_same_key(storage, storage.rules.at(*id), rule);
    }
    if (was) take_over(storage, *was, rule);
  }
  for (auto [id, rule] : storage.rules.all()) {
    const auto ours = std::ranges::find(rules_, rule.name, &Rule::name);
    if (ours == rules_.end()) {
      rule.current = false;
      storage.rules.put(rule);
    } else if (stored(*ours, rule).waiting != rule.waiting) {
      storage.pending.mark_waiters_woken(id);
    }
  }
  for (const BoundRule& rule : rules_) {
    const storage::StoredRule& before =
        storage.rules.at(storage.rules.named(rule.name).value_or(whole_event));
    storage.rules.put(stored(rule, before));
  }
  recognise(storage);
}

void Rulebook::follow_file(storage::Storage& storage) {
  const auto is_known = [&](const BoundRule& rule) {
    return storage.rules.named(rule.name) == rule.id;
  };
  if (!std::ranges::all_of(rules_, is_known)) enrol(storage);
}

std::optional<Event> Rulebook::by_content(const Event& event) const {
  if (!content_) return std::nullopt;
  Result<std::string> content = attempt([&] { return content_(event); });
  if (!content && content.error().code == Code::no_memory) throw std::bad_alloc();
  if (!content || content.value() == event.payload) return std::nullopt;
  return Event{event.type, std::move(content).value(), event.id, event.meta};
}

bool Rulebook::have_same_content(const Event& a, const Event& b) const {
  if (a.meta != b.meta) return false;
  return a.payload == b.payload ||
         (content_ && by_content(a).value_or(a).payload == by_content(b).value_or(b).payload);
}

const BoundRule* Rulebook::find(RuleId id) const {
  return id >= 0 && id < std::ssize(by_id_) ? by_id_[id] : nullptr;
}

std::size_t Rulebook::rank(RuleId id) const {
  if (id == whole_event) return 0;
  const BoundRule* rule = find(id);
  return 1 + (rule != nullptr ? rule->position : rules_.size());
}

std::span<const BoundRule* const> Rulebook::for_type(std::string_view type) {
  if (const auto found = by_type_.find(type); found != by_type_.end()) return found->second;
  std::vector<const BoundRule*> takers;
  for (const BoundRule& rule : rules_) {
    if (type_position(rule, type)) takers.push_back(&rule);
  }
  if (by_type_.size() >= most_types_remembered) by_type_.clear();
  return by_type_.emplace(type, std::move(takers)).first->second;
}

decide::Contender Rulebook::contender(const BoundRule& rule, const Event& event,
                                      Ordinal ordinal) const {
  return {.event = &event,
          .ordinal = ordinal,
          .rule = rule.id,
          .rule_position = rule.position,
          .type_position = rule.types.size() > 1 ? type_position(rule, event.type).value_or(0) : 0,
          .id = ids_from_content ? std::string_view() : event.id,
          .window_turn = rule.window_turn};
}

}  // namespace inorder::engine
