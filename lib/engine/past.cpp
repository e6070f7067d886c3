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
  for (const JournalEntry& step : old_steps(old, later, rule)) {
    // It differed, and ended as a repeat only if the other was erased before its retry.
    if (next_retried_for(past, step) == Reason::conflict) break;
    if (step.verdict == Verdict::stale && step.beaten_by == earlier &&
        (step.reason == Reason::repeat || step.reason == Reason::tie))
      return decide::Contest{false, step.reason};
    if (step.verdict != Verdict::applied ||
        (step.reason != Reason::none && step.reason != Reason::tie))
      continue;
    // A reset or an expiry has taken away the link to the step before.
    if (!step.effect && !step.deferred_at && !step.key.empty())
      return decide::Contest{true, step.reason};
    const std::optional<JournalEntry> before = old.journal.find(step.previous);
    if (before && before->ordinal == earlier && before->version == step.version)
      return decide::Contest{step.effect != Effect::history, step.reason};
  }
  // An `advance` that loses leaves no step, and a stand-in repeats only those that won.
  return decide::Contest{!old.log.has_content(later), Reason::tie};
}

}  // namespace inorder::engine
