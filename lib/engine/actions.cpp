#include "engine/actions.hpp"

#include <algorithm>

#include "engine/judge.hpp"
#include "engine/loop.hpp"
#include "engine/record.hpp"

namespace inorder::engine {
namespace {

/// Calls `act` with each verdict that `search` finds, and counts those for which it returns true.
template <class Search, class Act>
std::int64_t for_each_found(Engine& engine, const Search& search, const Act& act) {
  std::deque<tables::HeldRef> found;
  search([&](const tables::HeldRef& ref) { found.push_back(ref); });
  return std::ranges::count_if(found, [&](const tables::HeldRef& ref) {
    std::optional<Held> held = engine.tables.held.find(ref.ordinal, ref.rule);
    return held && act(*held);
  });
}

template <class Act>
std::int64_t for_each_selected(Engine& engine, const char* action, const Selection& which,
                               const Act& act) {
  tables::Tables& tables = engine.tables;
  std::optional<RuleId> rule;
  if (which.rule)
    rule = tables.rules.named(*which.rule).value_or(which.rule->empty() ? whole_event : -1);
  const std::int64_t count = for_each_found(
      engine,
      [&](const auto& visit) {
        tables.held.each_matching(which.ordinal, rule, which.reason, visit);
      },
      act);
  if (count == 0) return 0;
  std::string detail = std::to_string(count) + " selected";
  if (which.reason) (detail += ", with reason ") += to_string(*which.reason);
  tables.actions.add(
      {engine.now, action, "", which.ordinal.value_or(0), which.rule.value_or(""), detail});
  return count;
}

/// Takes from a pending verdict what it owes to a key that is reset. True if it is woken.
bool forget_watermark(Engine& engine, Held& held) {
  // Of the invalid ones, only one that disagreed with the watermark was read to its end.
  const bool disagreed =
      held.reason == Reason::invalid && (held.beaten_by != 0 || !held.version.empty());
  bool again = held.reason == Reason::late || disagreed;
  if (held.first) {
    again = held.reason != Reason::error;
    // Its number belongs to the old count. With `wrap`, it may now mean another.
    held.version = {};
    held.first.reset();
    held.place.clear();
    held.flags.timed_out = held.flags.released = false;
  }
  held.woken |= again;
  engine.tables.held.replace(held);
  return again;
}

/// Makes a stale verdict pending again. A copy of the holder stays stale, or it would only take
/// the holder's place.
bool reopen(Engine& engine, const Settled& step, std::string_view key,
            const std::optional<tables::LogEntry>& holder) {
  tables::Tables& tables = engine.tables;
  const bool by_this_key =
      step.key == key ||
      (step.reason == Reason::deleted && std::ranges::find(step.needs, key) != step.needs.end());
  if (!by_this_key) return false;
  const tables::LogEntry entry = tables.log.at(step.ordinal);
  const bool is_copy =
      holder && !holder->erased && entry.type == holder->type && entry.payload == holder->payload;
  if (entry.erased || is_copy) return false;

  Held held;
  held.ordinal = step.ordinal;
  held.rule = step.rule;
  held.verdict = Verdict::delayed;
  held.reason = Reason::retry;
  held.key = step.key;
  held.version = step.version;
  held.lateness = step.lateness;
  held.deferred_at = step.deferred_at.value_or(engine.now);
  held.woken = true;
  held.flags.lists_needs = !step.needs.empty();
  tables.mentions.remove(step);
  tables.steps.remove(step.step);
  tables.held.insert(held);
  tables.held.list_needs(held.ordinal, held.rule, step.needs);
  engine.ledger.decided(held.ordinal, tables.rules.at(held.rule).name, held.key, held,
                        Verdict::stale);
  return true;
}

bool replay_one(Engine& engine, const BoundRule& rule, const tables::LogEntry& entry) {
  if (entry.erased || !type_position(rule, entry.type)) return false;
  const auto bars = [&](RuleId id) { return id == rule.id || id == whole_event; };
  if (std::ranges::any_of(engine.tables.held.of_event(entry.ordinal), bars, &Held::rule))
    return false;
  std::optional<Step> unhandled;
  for (const Settled& step : engine.tables.steps.of_event(entry.ordinal)) {
    if (step.verdict == Verdict::unhandled) {
      unhandled = step.step;
    } else if (bars(step.rule)) {
      return false;
    }
  }
  const Subject subject{entry, entry.ordinal, entry.received_at, rule};
  Reading reading = read_alone(engine, subject);
  if (!reading.taken) return false;
  if (unhandled) {
    engine.tables.steps.remove(*unhandled);
    engine.ledger.withdrawn(entry.ordinal, Verdict::unhandled);
  }
  judge(engine, subject, reading, nullptr, Cause::woken);
  drain(engine);
  return true;
}

}  // namespace

std::int64_t retry(Engine& engine, const Selection& which) {
  return for_each_selected(engine, "retry", which, [&](Held& held) {
    const bool waits = held.verdict == Verdict::waiting;
    if (waits && which.reason != Reason::after) return false;
    held.attempts = 0;
    held.woken = true;
    held.flags.may_be_late |= !waits;
    held.flags.may_conflict |= held.reason == Reason::conflict;
    if (held.reason == Reason::timeout) held.flags.timed_out = false;
    engine.tables.held.replace(held);
    return true;
  });
}

std::int64_t discard(Engine& engine, const Selection& which) {
  return for_each_selected(engine, "discard", which, [&](const Held& held) {
    discard(engine, held, held.detail);
    engine.tables.keep_up_now_and_then();
    return true;
  });
}

std::int64_t reset(Engine& engine, std::string_view key, const Mark& mark) {
  tables::Tables& tables = engine.tables;
  tables.steps.clear_effects(key);
  tables.marks.remove(key);
  tables.sequences.clear(key);

  std::int64_t count = for_each_found(
      engine, [&](const auto& visit) { tables.held.each_under(key, visit); },
      [&](Held& held) { return forget_watermark(engine, held); });
  const std::optional<tables::LogEntry> holder = tables.log.find(mark.holder);
  for (const Step step : tables.steps.beaten_by(mark.holder)) {
    if (reopen(engine, tables.steps.at(step), key, holder)) ++count;
  }
  tables.actions.add({engine.now, "reset", std::string(key), mark.holder, "",
                      std::to_string(count) + " to decide again"});
  return count;
}

std::int64_t replay(Engine& engine, const BoundRule& rule, Ordinal after, Ordinal through) {
  constexpr std::size_t page = 256;
  std::int64_t taken = 0;
  for (std::vector<tables::Received> events;
       !(events = engine.tables.log.arrivals(after, page)).empty();) {
    for (const tables::Received& event : events) {
      after = event.ordinal;
      if (after > through) return taken;
      if (replay_one(engine, rule, engine.tables.log.at(event.ordinal))) ++taken;
    }
  }
  return taken;
}

}  // namespace inorder::engine
