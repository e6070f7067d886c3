#include "engine/loop.hpp"

#include <algorithm>

#include "engine/erase.hpp"
#include "engine/facts.hpp"
#include "engine/judge.hpp"
#include "engine/record.hpp"
#include "engine/sequence.hpp"
#include "engine/wake.hpp"

namespace inorder::engine {
namespace {

std::string shares_key_with(const Rule& earlier) {
  return "rule " + in_quotes(earlier.name) + " gives this event the same key: give each its own";
}

/// Lists a waiter under its next missing prerequisite, if it has one, without reading the event.
/// Reading it each time would make the cost of many prerequisites quadratic.
bool waits_on(Engine& engine, Held& held) {
  if (!held.flags.lists_needs) return false;
  bool lacks_one = false;
  engine.tables.held.each_need(held, held.need + 1, [&](std::int64_t need, std::string_view key) {
    const std::optional<Mark> mark = engine.tables.marks.find(key);
    lacks_one = !mark;
    if (lacks_one) {
      held.need = need;
      held.waits_for = key;
    }
    return mark && !mark->deleted();
  });
  if (lacks_one) {
    engine.tables.held.replace(held);
    engine.ledger.waits_for(held.ordinal, engine.rules.find(held.rule)->name, held.waits_for);
  }
  return lacks_one;
}

/// A verdict on the whole event is woken only by the operator's `retry`.
void reconsider_whole(Engine& engine, Held& held) {
  if (held.reason != Reason::conflict) {
    held.woken = false;  // It was never an event, so there is nothing to ask a rule.
    engine.tables.held.replace(held);
    return;
  }
  const tables::LogEntry entry = engine.tables.log.at(held.ordinal);
  engine.tables.held.remove(held);
  engine.ledger.withdrawn(held.ordinal, held.verdict);
  offer(engine, entry, entry.ordinal, entry.received_at,
        {.may_be_late = true, .may_conflict = true});
}

void release_window(Engine& engine, const Held& last) {
  release_below(engine, last, last.place);
  wake(engine, {last.ordinal, last.rule, last.reason}, Cause::released);
}

void reconsider(Engine& engine, Held held, Cause cause) {
  if (held.rule == whole_event) return reconsider_whole(engine, held);
  if (cause == Cause::key_set && waits_on(engine, held)) return;
  if (cause == Cause::expired && held.reason == Reason::window) return release_window(engine, held);
  if (cause == Cause::released) held.flags.released = true;

  const tables::LogEntry entry = engine.tables.log.at(held.ordinal);
  const Subject subject{entry, entry.ordinal, entry.received_at, *engine.rules.find(held.rule)};
  // Only an invalid one can share its key, so the others need not be set against earlier rules.
  Reading reading = held.reason == Reason::invalid ? read_alone(engine, subject)
                                                   : read_claim(engine, subject.rule, entry);
  if (reading.taken) {
    judge(engine, subject, reading, &held, cause);
  } else {
    discard(engine, held, "the rule no longer takes it");
  }
}

/// The rules whose due work this process does.
std::vector<RuleId> served(const Rulebook& rules) {
  std::vector<RuleId> ids;
  if (rules.serves(whole_event)) ids.push_back(whole_event);
  for (const BoundRule& rule : rules.all()) ids.push_back(rule.id);
  return ids;
}

}  // namespace

void offer(Engine& engine, const Event& event, Ordinal ordinal, Time received_at, Flags flags) {
  const std::span<const BoundRule* const> rules = engine.rules.for_type(event.type);
  std::vector<std::pair<std::string, const Rule*>> keys;
  bool taken = false;
  for (const BoundRule* rule : rules) {
    Reading reading = read_claim(engine, *rule, event);
    if (!reading.taken) continue;
    taken = true;
    if (rules.size() > 1 && reading.fault.empty() && !reading.claim.key.empty()) {
      const auto same =
          std::ranges::find_if(keys, [&](auto& each) { return each.first == reading.claim.key; });
      if (same != keys.end()) reading.fault = shares_key_with(*same->second);
      keys.emplace_back(reading.claim.key, rule);
    }
    judge(engine, {event, ordinal, received_at, *rule}, reading, nullptr, Cause::woken, flags);
  }
  if (!taken) record(engine, ordinal, whole_event, {}, settled_as(Verdict::unhandled), nullptr);
}

Reading read_alone(Engine& engine, const Subject& subject) {
  Reading reading = read_claim(engine, subject.rule, subject.event);
  if (!reading.taken || !reading.fault.empty() || reading.claim.key.empty()) return reading;
  for (const BoundRule* earlier : engine.rules.for_type(subject.event.type)) {
    if (earlier->position >= subject.rule.position) break;
    const Reading other = read_claim(engine, *earlier, subject.event);
    if (other.taken && other.fault.empty() && other.claim.key == reading.claim.key) {
      reading.fault = shares_key_with(*earlier);
      break;
    }
  }
  return reading;
}

void drain(Engine& engine) {
  do {
    engine.tables.keep_up_now_and_then();
    for (const std::string& key : std::exchange(engine.sequences_to_follow, {})) {
      follow_sequence(engine, key);
    }
    while (!engine.queue.empty()) {
      const Work work = engine.queue.front();
      engine.queue.pop_front();
      std::optional<Held> held = engine.tables.held.find(work.ordinal, work.rule);
      if (held && held->reason == work.reason) reconsider(engine, std::move(*held), work.cause);
      engine.tables.keep_up_now_and_then();
    }
    erase_for_tombstones(engine);
  } while (!engine.sequences_to_follow.empty());
}

void run_due(Engine& engine) {
  tables::HeldTable& table = engine.tables.held;
  if (!table.any_due_ever()) return;
  std::vector<std::pair<tables::Due, RuleId>> heads;  // Each rule's first, in the order declared.
  for (const RuleId rule : served(engine.rules)) {
    if (table.needs_restart(rule, engine.now)) table.restart(rule, engine.now);
    if (const auto due = table.first_due(rule); due && due->at <= engine.now)
      heads.emplace_back(*due, rule);
  }
  // Work never makes a rule's first deadline earlier, so a head that is still first is the next.
  while (!heads.empty() && !engine.fatal_runs.are_too_many_after(engine.runs)) {
    const auto head =
        std::ranges::min_element(heads, {}, [](const auto& each) { return each.first; });
    const std::optional<tables::Due> due = table.first_due(head->second);
    if (!due || due->at > engine.now) {
      heads.erase(head);
    } else if (std::exchange(head->first, *due) == *due) {
      Held held = table.at(*due, head->second);
      const Cause cause = held.woken ? Cause::woken : Cause::expired;
      reconsider(engine, std::move(held), cause);
      drain(engine);
    }
  }
}

void close_windows(Engine& engine) {
  std::deque<tables::HeldRef> open;
  engine.tables.held.each_matching({}, {}, Reason::window, [&](const tables::HeldRef& ref) {
    if (engine.rules.serves(ref.rule)) open.push_back(ref);
  });
  for (const tables::HeldRef& ref : open) {
    const std::optional<Held> held = engine.tables.held.find(ref.ordinal, ref.rule);
    if (!held || held->reason != Reason::window) continue;
    release_window(engine, *held);
    drain(engine);
  }
}

std::optional<Time> next_due(tables::Tables& tables, const Rulebook& rules, Time now) {
  std::optional<Time> next;
  if (!tables.held.any_due_ever()) return next;
  for (const RuleId rule : served(rules)) {
    const std::optional<tables::Due> due = tables.held.first_due(rule);
    if (!due) continue;
    const Time at = due->at == Time::min() || tables.held.needs_restart(rule, now) ? now : due->at;
    next = std::min(at, next.value_or(at));
  }
  return next;
}

}  // namespace inorder::engine
