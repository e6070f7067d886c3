#include "engine/id_change.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace inorder::engine {
namespace {

/// False too if its redelivery could no longer be read, since that is parked and does not run.
bool would_be_new(const Rulebook& rules, const Event& logged, std::string_view old_scheme) {
  const Result<std::vector<Event>> again = attempt([&] { return rules.read_again(logged); });
  if (!again && again.error().code == Code::no_memory) throw std::bad_alloc();
  return again && std::ranges::any_of(again.value(), [&](const Event& event) {
           if (!rules.ids_from_content) return event.id != logged.id;
           return !old_scheme.starts_with("content") || event.type != logged.type ||
                  event.payload != logged.payload;
         });
}

/// Which of the events of these rules would be new, in words. Empty if none would.
std::string first_at_risk(storage::Storage& storage, const Rulebook& rules,
                          const std::vector<RuleId>& ids, std::string_view old_scheme) {
  const auto is_theirs = [&](const auto& verdict) {
    return std::ranges::count(ids, verdict.rule) != 0;
  };
  Ordinal found = 0;
  bool has_sample = false;
  bool has_lost_some = storage.state.pruned > storage.state.dropped;
  storage.log.each(0, SIZE_MAX, [&](const storage::LogEntry& event) {
    if (event.id.empty() ||
        (std::ranges::none_of(storage.journal.of_event(event.ordinal), is_theirs) &&
         std::ranges::none_of(storage.pending.of_event(event.ordinal), is_theirs))) {
      return true;
    }
    (event.erased ? has_lost_some : has_sample) = true;
    if (!event.erased && would_be_new(rules, event, old_scheme)) found = event.ordinal;
    return found == 0;
  });
  if (found != 0) return "event " + std::to_string(found);
  return has_lost_some && !has_sample ? "a pruned or erased event" : "";
}

}  // namespace

void require_same_ids(storage::Storage& storage, const Rulebook& rules) {
  const IdScheme& scheme = rules.id_scheme;
  if (scheme.name.empty() || !rules.read_again) return;
  std::map<std::string, std::vector<RuleId>> by_old_scheme;
  for (const BoundRule& rule : rules.all()) {
    for (const std::string& name : {rule.name, rule.was}) {
      const RuleId id = storage.rules.named(name).value_or(whole_event);
      const storage::StoredRule& before = storage.rules.at(id);
      // Once a rule has its new name, the old one's row says nothing of today's ids.
      if (name != rule.name && !before.current && storage.rules.named(rule.name)) continue;
      const std::string& old = before.ids;
      if (!old.empty() && old != "none" && old != scheme.name && old != scheme.was)
        by_old_scheme[old].push_back(id);
    }
  }
  for (const auto& [old, ids] : by_old_scheme) {
    const std::string event = first_at_risk(storage, rules, ids, old);
    if (event.empty()) continue;
    throw Exception(Code::bad_rules,
                    "ids were made by " + in_quotes(old) + " and are now made by " +
                        in_quotes(scheme.name) + ", so " + event +
                        " could run again if it were redelivered. Put back `id`, and any `each`, "
                        "`type` or computed field that it depends on; or, if no earlier event will "
                        "come again, add id_was = " +
                        in_quotes(old) + " under [events]");
  }
}

}  // namespace inorder::engine
