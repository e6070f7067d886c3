#include "engine/stand_ins.hpp"

#include <algorithm>
#include <charconv>

#include "engine/admit.hpp"
#include "engine/handler.hpp"
#include "engine/judge.hpp"
#include "engine/loop.hpp"
#include "engine/record.hpp"
#include "engine/restart.hpp"
#include "inorder/transaction.hpp"
#include "model/version.hpp"

namespace inorder::engine {
namespace {

/// The field of a stand-in's meta that holds its ordinal. No sender can know the seed.
std::string stand_in_field(const storage::Storage& old) {
  return "erased " + std::to_string(old.state.seed);
}

constexpr std::string_view above_any_payload = "\xff";

/// The payload of the last event with content that ran before a step, under its key and version.
std::string payload_before(storage::Storage& old, JournalEntry step) {
  constexpr int most_steps_back = 64;
  for (int back = 0; back < most_steps_back; ++back) {
    const std::optional<JournalEntry> before = old.journal.find(step.previous);
    if (!before || before->version != step.version) return "";
    if (old.log.has_content(before->ordinal)) return old.log.at(before->ordinal).payload;
    step = *before;
  }
  return std::string(above_any_payload);
}

/// In a window, payloads order the events that have one version and no ids. This one puts a
/// stand-in where it ran among them, or last if it never did.
std::string payload_in_turn(storage::Storage& old, const std::vector<JournalEntry>& steps) {
  const auto ran = std::ranges::find_if(steps, [](const JournalEntry& step) {
    return step.verdict == Verdict::applied && step.deferred_at;
  });
  if (ran == steps.end()) return std::string(above_any_payload) += above_any_payload;
  std::string payload = payload_before(old, *ran) + '\1';
  append_big_endian(payload, static_cast<std::uint64_t>(ran->step), 8);
  return payload;
}

/// Only its handler could say what it waited for. So it moves no key until the last move before its
/// own has been made, or it might overtake events that ran.
bool waits_as_before(Engine& engine, storage::Storage& old, Step first_move) {
  const std::optional<JournalEntry> move = old.journal.move_before(first_move);
  if (!move) return false;
  const std::optional<StoredWatermark> ours = engine.storage.watermarks.find(move->key);
  if (ours && (ours->deleted() || ours->version >= move->version)) return false;
  engine.run->wait_for = move->key;
  engine.run->wait_until = move->version;
  return true;
}

/// With no rule to do it, its keys are deleted or advanced here, or late events would revive them.
void keep_key(Engine& engine, const JournalEntry& old) {
  const std::optional<StoredWatermark> before = engine.storage.watermarks.find(old.key);
  if (old.effect < Effect::advanced || (before && before->deleted())) return;
  if (old.effect == Effect::advanced && before && old.version <= before->version) return;
  JournalEntry step{.ordinal = old.ordinal,
                    .effect = old.effect,
                    .key = old.key,
                    .version = old.version,
                    .settled_at = engine.now};
  announce(engine, {old.key, before, append_effect(engine, step, before).value()});
}

void keep_verdict(Engine& engine, const JournalEntry& old, RuleId rule) {
  decide::Ruling ruling = settled_as(*old.verdict);
  ruling.reason = old.reason;
  ruling.version = old.version;
  ruling.range_from = old.range_from;
  ruling.beaten_by = old.beaten_by;
  ruling.lateness = old.lateness;
  record(engine, old.ordinal, rule, {old.key, old.needs}, ruling, nullptr);
}

/// Parks one whose id came before, until the retry or the restart that let it run.
bool parks_as_conflict(Engine& engine, const Event& event, Ordinal ordinal) {
  storage::Ids& ids = engine.storage.ids;
  const std::vector<Ordinal> first = ids.candidates(ids.of_id(event.id));
  if (first.empty() || reuses_retired_id(engine, event, first.front())) return false;
  park_conflict(engine, event, ordinal, first.front());
  return true;
}

}  // namespace

Ordinal stands_in_for(const storage::Storage& old, const Event& event) {
  if (event.meta.size() != 1) return 0;
  const auto& [name, value] = *event.meta.begin();
  Ordinal ordinal = 0;
  if (name == stand_in_field(old))
    std::from_chars(value.data(), value.data() + value.size(), ordinal);
  return ordinal;
}

/// A conflict of ids that no rule was asked about may have shown a restart. Its step has its
/// numbers and the keys that all rules gave it.
bool read_stand_in(storage::Storage& old, Ordinal ordinal, const Rule& rule, Claim& claim) {
  const auto is_sequence = [&](const std::string& key) {
    return old.watermarks.find(key).value_or(StoredWatermark()).kind == Effect::sequence;
  };
  for (JournalEntry& step : old.journal.of_event(ordinal)) {
    if (step.verdict && goes_on_from(rule, old, step.rule)) {
      claim.key = std::move(step.key);
      claim.after = std::move(step.needs);
    } else if (step.rule == whole_event && !step.version.empty() && !step.needs.empty() &&
               rule.policy.order == Order::sequence) {
      claim.key = *std::ranges::max_element(step.needs, {}, is_sequence);
    } else {
      continue;
    }
    claim.version = step.range_from ? Version(*step.range_from) : step.version;
    if (step.range_from) claim.through = step.version.front();
    return true;
  }
  return false;
}

void run_stand_in(const Past& past, const Rule& rule, Transaction& tx) {
  const std::vector<JournalEntry> steps = old_steps(past.old, tx.ordinal(), rule);
  const auto verdict = std::ranges::find_if(
      steps, [](const JournalEntry& step) { return step.verdict.has_value(); });
  const auto move =
      std::ranges::find_if(steps, [](const JournalEntry& step) { return step.effect.has_value(); });
  if (verdict == steps.end()) return;
  if (verdict->verdict != Verdict::applied)
    throw Exception(Code::failed, "it was erased before it could run");
  if (verdict->deferred_at && move != steps.end() &&
      next_retried_for(past, *verdict) == Reason::none &&
      waits_as_before(*detail::Context::of(tx).engine, past.old, move->step))
    return;
  for (const JournalEntry& step : steps) {
    if (!step.verdict) tx.advance(step.key, step.version);
  }
}

void admit_stand_in(Engine& engine, storage::Storage& old, const storage::LogEntry& erased) {
  const std::vector<JournalEntry> steps = old.journal.of_event(erased.ordinal);
  const Event event{erased.type,
                    payload_in_turn(old, steps),
                    erased.id,
                    {{stand_in_field(old), std::to_string(erased.ordinal)}}};
  const Ordinal ordinal = append(engine, event, erased.fingerprint).ordinal;
  const auto has_successor = [&](const JournalEntry& step) {
    const BoundRule* rule = successor_of(engine, old, step.rule);
    return rule != nullptr && old_steps(old, ordinal, *rule).back().verdict;
  };
  for (const JournalEntry& step : steps) {
    if (!has_successor(step)) keep_key(engine, step);
  }
  const bool reuses_id =
      !erased.id.empty() && erased.fingerprint != engine.storage.ids.of_id(erased.id);
  const bool had_rule = std::ranges::any_of(steps, has_successor);
  if (reuses_id && (had_rule || numbers_in(engine, event)) &&
      parks_as_conflict(engine, event, ordinal))
    return;
  if (!had_rule) {
    const auto whole = std::ranges::find_if(
        steps, [](const JournalEntry& step) { return step.rule == whole_event && step.verdict; });
    const JournalEntry discarded{.ordinal = ordinal, .verdict = Verdict::discarded};
    return keep_verdict(engine, whole != steps.end() ? *whole : discarded, whole_event);
  }
  for (const BoundRule& rule : engine.rules.all()) {
    const std::vector<JournalEntry> own = old_steps(old, ordinal, rule);
    if (own.empty() || !own.back().verdict) continue;
    // What made it stale may have been its payload, and one that never waited affected no other.
    if (own.back().verdict == Verdict::stale && !own.back().deferred_at) {
      keep_verdict(engine, own.back(), rule.id);
      continue;
    }
    const Subject subject{event, ordinal, engine.now, rule};
    Reading reading = read_alone(engine, subject);
    judge(engine, subject, reading, nullptr, Cause::woken);
  }
}

}  // namespace inorder::engine
