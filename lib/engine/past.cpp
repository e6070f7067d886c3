#include "engine/past.hpp"

#include <algorithm>

namespace inorder::engine {

bool goes_on_from(const Rule& rule, storage::Storage& old, RuleId old_rule) {
  const std::string& name = old.rules.at(old_rule).name;
  return !name.empty() && (name == rule.name || name == rule.was);
}

std::vector<JournalEntry> old_steps(storage::Storage& old, Ordinal ordinal, const Rule& rule) {
  std::vector<JournalEntry> steps = old.journal.of_event(ordinal);
  std::erase_if(steps,
                [&](const JournalEntry& step) { return !goes_on_from(rule, old, step.rule); });
  return steps;
}

Reason next_retried_for(const Past& past, const JournalEntry& verdict) {
  const auto next = std::ranges::lower_bound(
      past.retries, storage::Retry{verdict.ordinal, verdict.rule, past.entry + 1});
  const bool is_its_own =
      next != past.retries.end() && next->ordinal == verdict.ordinal && next->rule == verdict.rule;
  return is_its_own ? next->reason : Reason::none;
}

const BoundRule* successor_of(Engine& engine, storage::Storage& old, RuleId rule) {
  for (const BoundRule& ours : engine.rules.all()) {
    if (goes_on_from(ours, old, rule)) return &ours;
  }
  return nullptr;
}

std::optional<decide::Contest> erased_tie(const Past& past, const Rule& rule, Ordinal earlier,
                                          Ordinal later) {
  storage::Storage& old = past.old;
  if (old.log.has_content(earlier) && old.log.has_content(later)) return std::nullopt;
  const std::vector<JournalEntry> steps = old_steps(old, later, rule);
  const decide::Contest won{true, Reason::tie};
  const decide::Contest lost{false, Reason::tie};
  // Its steps tell only of its last try. Before that, a handler that ran shows that it had won.
  const Reason retried_for = steps.empty() ? Reason::retry : next_retried_for(past, steps.back());
  if (retried_for != Reason::none) return retried_for == Reason::older ? lost : won;

  const std::vector<JournalEntry> rivals = old.journal.of_event(earlier);
  for (const JournalEntry& step : steps) {
    if (step.beaten_by == earlier && (step.reason == Reason::repeat || step.reason == Reason::tie))
      return decide::Contest{false, step.reason};
    const auto rival = std::ranges::find_if(rivals, [&](const JournalEntry& each) {
      return !step.key.empty() && each.key == step.key && each.version == step.version;
    });
    if (rival == rivals.end()) continue;
    // A reset or an expiry takes away the link to the step before.
    const bool took_over = step.effect ? step.previous == rival->step : !step.deferred_at;
    const bool was_alike =
        took_over && step.verdict == Verdict::applied && step.reason == Reason::none;
    return decide::Contest{step.effect != Effect::history, was_alike ? Reason::none : Reason::tie};
  }
  return steps.back().verdict == Verdict::applied ? lost : won;  // A lost `advance` has no step.
}

}  // namespace inorder::engine
