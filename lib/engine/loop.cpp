#include "engine/loop.hpp"

#include <algorithm>
#include <cassert>

#include "engine/erase.hpp"
#include "engine/facts.hpp"
#include "engine/gaps.hpp"
#include "engine/judge.hpp"
#include "engine/record.hpp"
#include "engine/restart.hpp"
#include "engine/wake.hpp"
#include "engine/whole_event.hpp"

namespace inorder::engine {
namespace {

std::string shares_key_with(const Rule& earlier) {
  return "rule " + in_quotes(earlier.name) + " gives this event the same key: give each its own";
}

/// Lists a waiter under its next missing prerequisite, if it has one, without reading the event.
/// Reading it each time would make the cost of many prerequisites quadratic.
bool waits_on(Engine& engine, Pending& pending) {
  if (!pending.flags.lists_needs) return false;
  bool lacks_one = false;
  engine.storage.pending.each_need(
      pending, pending.need + 1, [&](std::int64_t need, std::string_view key) {
        const std::optional<StoredWatermark> watermark = engine.storage.watermarks.find(key);
        lacks_one = !watermark;
        if (lacks_one) {
          pending.need = need;
          pending.waits_for = key;
        }
        return watermark && !watermark->deleted();
      });
  if (lacks_one) {
    engine.storage.pending.replace(pending);
    engine.receipt.waits_for(pending.ordinal, engine.rules.find(pending.rule)->name,
                             pending.waits_for);
  }
  return lacks_one;
}

}  // namespace

void reconsider(Engine& engine, Pending pending, Cause cause) {
  assert(engine.rules.serves(pending.rule));
  if (pending.flags.of_new_run && !pending.flags.may_conflict)
    return reconsider_in_new_run(engine, pending);
  if (pending.rule == whole_event) return reconsider_whole(engine, pending);
  if (cause == Cause::key_set && waits_on(engine, pending)) return;
  if (cause == Cause::expired && pending.reason == Reason::window) {
    cause = Cause::released;
    release_below(engine, pending, pending.place);
    if (!engine.queue.empty())
      return wake(engine, {pending.ordinal, pending.rule, pending.reason}, cause);
  }
  if (cause == Cause::released) pending.flags.released = true;

  auto at_hand = engine.waiting_events.extract(pending.ordinal);
  const Logged entry =
      at_hand ? std::move(at_hand.mapped()) : engine.storage.log.at(pending.ordinal);
  const Subject subject{entry, entry.ordinal, entry.received_at, *engine.rules.find(pending.rule)};
  // Only an invalid one can share its key, so the others need not be set against earlier rules.
  Reading reading = pending.reason == Reason::invalid ? read_alone(engine, subject)
                                                      : read_claim(engine, subject.rule, entry);
  // A mistake in a new release's rules must not lose it.
  if (!reading.taken)
    reading = {.fault = "its rule no longer takes it: mend the rule and retry it, or discard it"};
  judge(engine, subject, reading, &pending, cause);
}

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
    engine.storage.keep_up_now_and_then();
    for (const std::string& key : std::exchange(engine.sequences_to_follow, {})) {
      follow_sequence(engine, key);
    }
    for (act_on_restarts(engine); !engine.queue.empty(); act_on_restarts(engine)) {
      const Work work = engine.queue.front();
      engine.queue.pop_front();
      std::optional<Pending> pending = engine.storage.pending.find(work.ordinal, work.rule);
      if (pending && pending->reason == work.reason)
        reconsider(engine, std::move(*pending), work.cause);
      engine.storage.keep_up_now_and_then();
    }
    erase_for_tombstones(engine);
  } while (!engine.sequences_to_follow.empty() || !engine.queue.empty());
  assert(engine.repeated_numbers.empty() && engine.erased_keys.empty());
}

}  // namespace inorder::engine
