#include "engine/carry.hpp"

#include "engine/admit.hpp"
#include "engine/facts.hpp"
#include "engine/handler.hpp"
#include "engine/loop.hpp"
#include "engine/record.hpp"

namespace inorder::engine {
namespace {

/// Its rule can no longer read it, so its keys are deleted here, or late events would revive them.
void carry_erased(Engine& engine, const Carried& event) {
  const Ordinal ordinal = append(engine, event.entry, event.entry.fingerprint).ordinal;
  engine.tables.log.blank(ordinal);
  record(engine, ordinal, whole_event, {}, settled_as(Verdict::discarded), nullptr);
  for (const auto& [key, effect] : event.deleted) {
    const std::optional<Mark> before = engine.tables.marks.find(key);
    if (before && before->deleted()) continue;
    Settled step{.ordinal = ordinal, .effect = effect, .key = key, .settled_at = engine.now};
    announce(engine, {key, before, append_effect(engine, step, before).value()});
  }
}

/// It is parked with its keys first, as a conflict is, so that `erase` can find it.
void carry_given_up(Engine& engine, const Event& event,
                    std::optional<tables::Fingerprint> fingerprint) {
  const Ordinal ordinal = append(engine, event, fingerprint).ordinal;
  const Claim mentions{.after = keys_in(engine, event)};
  record(engine, ordinal, whole_event, mentions, decide::invalid({}, nullptr), nullptr);
  discard(engine, engine.tables.held.at(ordinal, whole_event), "left out of a replay");
}

}  // namespace

Carried pick_up(tables::Tables& from, tables::LogEntry entry) {
  Carried event{std::move(entry)};
  const std::optional<Held> held = from.held.find(event.entry.ordinal, whole_event);
  if (held && held->reason == Reason::invalid) event.unreadable = held->detail;
  for (Settled& step : from.steps.of_event(event.entry.ordinal)) {
    event.given_up |= step.rule == whole_event && step.verdict == Verdict::discarded;
    if (event.entry.erased && step.effect >= Effect::deleted)
      event.deleted.emplace_back(std::move(step.key), *step.effect);
  }
  return event;
}

bool carry_over(Engine& engine, const Carried& event) {
  const tables::LogEntry& entry = event.entry;
  bool kept = false;
  if (entry.erased) {
    carry_erased(engine, event);
  } else if (event.given_up) {
    carry_given_up(engine, entry, entry.fingerprint);
  } else if (event.unreadable) {
    record(engine, append(engine, entry, entry.fingerprint).ordinal, whole_event, {},
           decide::invalid(*event.unreadable, nullptr), nullptr);
    kept = true;
  } else if (admit(engine, entry).duplicate) {
    carry_given_up(engine, entry, engine.tables.ids.of_whole(entry));
  } else {
    kept = true;
  }
  drain(engine);
  return kept;
}

}  // namespace inorder::engine
