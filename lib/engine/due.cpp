#include "engine/due.hpp"

#include <algorithm>

#include "db/errors.hpp"
#include "engine/loop.hpp"
#include "engine/timeline.hpp"

namespace inorder::engine {
namespace {

using storage::Due;

/// How much work that is due by the clock one write takes on, beyond twice its own events.
constexpr std::size_t least_due_work = 1000;

/// The rules whose due work this process does.
std::vector<RuleId> served(const Rulebook& rules) {
  std::vector<RuleId> ids;
  if (rules.serves(whole_event)) ids.push_back(whole_event);
  for (const BoundRule& rule : rules.all()) ids.push_back(rule.id);
  return ids;
}

bool has_deadlines(storage::Storage& storage) {
  return storage.pending.any() && storage.deadlines.any();
}

/// The first time-out or window of a rule that is not in its grace.
std::optional<Due> first_wait_end(storage::Storage& storage, const Timekeeper& time, RuleId rule) {
  const Timekeeper::Graced graced = time.graced();
  const std::optional<Due> first = storage.deadlines.first_wait_end(rule, Time::min());
  return first && first->at > graced.after ? storage.deadlines.first_wait_end(rule, graced.through)
                                           : first;
}

/// Works through what `first_of` gives for each rule, by deadline and then ordinal.
template <class First>
void work_off(Engine& engine, const First& first_of) {
  std::vector<std::pair<Due, RuleId>> heads;  // Each rule's first, in the order declared.
  for (const RuleId rule : served(engine.rules)) {
    if (const auto due = first_of(rule); due && due->at <= engine.now)
      heads.emplace_back(*due, rule);
  }
  std::size_t budget = least_due_work + 2 * engine.receipt.arrivals();
  // Work never makes a rule's first deadline earlier, so a head that is still first is the next.
  while (!heads.empty()) {
    const auto head =
        std::ranges::min_element(heads, {}, [](const auto& each) { return each.first; });
    const std::optional<Due> due = first_of(head->second);
    if (!due || due->at > engine.now) {
      heads.erase(head);
      continue;
    }
    if (std::exchange(head->first, *due) != *due) continue;
    Pending pending = engine.storage.pending.at(due->ordinal, head->second);
    if ((pending.woken ? Time::min() : pending.deadline) != due->at) {
      throw db::Damage("event " + std::to_string(due->ordinal) + " has two deadlines");
    }
    if (engine.fatal_runs.are_too_many_after(engine.runs) || (!pending.woken && budget-- == 0)) {
      engine.write.more_due = true;
      return;
    }
    const Cause cause = pending.woken ? Cause::woken : Cause::expired;
    note_due(engine, pending, cause);
    reconsider(engine, std::move(pending), cause);
    drain(engine);
  }
}

}  // namespace

void follow_clock(Engine& engine) {
  engine.write.time.record_jump(engine.storage);
  for (const storage::ClockDip& dip : engine.write.time.follow_dips(engine.storage))
    engine.storage.deadlines.leave_dip(dip, engine.now);
  if (!has_deadlines(engine.storage)) return;
  for (const RuleId rule : served(engine.rules)) {
    if (engine.storage.deadlines.are_off(rule, engine.now))
      engine.storage.deadlines.correct(rule, engine.now);
  }
}

void run_due(Engine& engine) {
  if (!has_deadlines(engine.storage)) return;
  work_off(engine, [&](RuleId rule) { return engine.storage.deadlines.first_run(rule); });
}

void end_waits(Engine& engine) {
  storage::Storage& storage = engine.storage;
  if (std::exchange(engine.write.more_due, false)) run_due(engine);
  if (has_deadlines(storage) && !engine.write.holds_deadlines)
    work_off(engine, [&](RuleId rule) { return first_wait_end(storage, engine.write.time, rule); });
  engine.write.time.save_grace(storage);
}

void close_windows(Engine& engine) {
  std::deque<storage::PendingRef> open;
  engine.storage.pending.each_matching({}, {}, Reason::window, [&](const storage::PendingRef& ref) {
    if (engine.rules.serves(ref.rule)) open.push_back(ref);
  });
  for (const storage::PendingRef& ref : open) {
    std::optional<Pending> pending = engine.storage.pending.find(ref.ordinal, ref.rule);
    if (!pending || pending->reason != Reason::window) continue;
    note_due(engine, *pending, Cause::expired);
    reconsider(engine, std::move(*pending), Cause::expired);
    drain(engine);
  }
}

std::optional<Time> next_due(storage::Storage& storage, const Rulebook& rules,
                             const WriteState& write, Time now) {
  std::optional<Time> next;
  if (!has_deadlines(storage)) return next;
  const auto also = [&](Time at) { next = std::min(at, next.value_or(at)); };
  const Timekeeper::Graced graced = write.time.graced();
  for (const RuleId rule : served(rules)) {
    if (storage.deadlines.are_off(rule, now)) {
      also(now);
      continue;
    }
    if (const auto due = storage.deadlines.first_run(rule))
      also(due->at == Time::min() ? now : due->at);
    if (write.holds_deadlines) continue;
    if (const auto due = first_wait_end(storage, write.time, rule)) also(due->at);
    if (const auto due = storage.deadlines.first_wait_end(rule, graced.after);
        due && due->at <= graced.through) {
      also(std::max(due->at, write.time.grace_end(due->at)));
    }
  }
  return next;
}

}  // namespace inorder::engine
