#include "engine/stand_ins.hpp"

#include <algorithm>
#include <charconv>

#include "engine/admit.hpp"
#include "engine/handler.hpp"
#include "engine/id_change.hpp"
#include "engine/judge.hpp"
#include "engine/loop.hpp"
#include "engine/record.hpp"
#include "engine/restart.hpp"
#include "inorder/transaction.hpp"

namespace inorder::engine {
namespace {

/// The field of a stand-in's meta that holds its ordinal. No sender can know the seed.
std::string stand_in_field(const storage::Storage& old) {
  return "erased " + std::to_string(old.state.seed);
}

Ordinal stands_in_for(const storage::Storage& old, const Event& event) {
  if (!event.payload.empty() || event.meta.size() != 1) return 0;
  const auto& [name, value] = *event.meta.begin();
  Ordinal ordinal = 0;
  if (name == stand_in_field(old))
    std::from_chars(value.data(), value.data() + value.size(), ordinal);
  return ordinal;
}

bool is_named(const Rule& rule, std::string_view name) {
  return !name.empty() && (name == rule.name || name == rule.was);
}

/// An event's steps in the old store under one rule: what its handler advanced, and its verdict.
std::vector<JournalEntry> old_steps(storage::Storage& old, Ordinal ordinal, const Rule& rule) {
  std::vector<JournalEntry> steps = old.journal.of_event(ordinal);
  std::erase_if(steps, [&](const JournalEntry& step) {
    return !is_named(rule, old.rules.at(step.rule).name);
  });
  return steps;
}

/// A conflict of ids that no rule was asked about may have shown a restart. Its step has its
/// numbers and the keys that all rules gave it.
bool read_stand_in(storage::Storage& old, Ordinal ordinal, const Rule& rule, Claim& claim) {
  const auto is_sequence = [&](const std::string& key) {
    return old.watermarks.find(key).value_or(StoredWatermark()).kind == Effect::sequence;
  };
  for (JournalEntry& step : old.journal.of_event(ordinal)) {
    if (step.verdict && is_named(rule, old.rules.at(step.rule).name)) {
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

/// The reason that a verdict was pending for when it was next retried, after the present entry.
Reason next_retried_for(const Past& past, const JournalEntry& verdict) {
  const auto next = std::ranges::lower_bound(
      past.retries, storage::Retry{verdict.ordinal, verdict.rule, past.entry + 1});
  const bool is_its_own =
      next != past.retries.end() && next->ordinal == verdict.ordinal && next->rule == verdict.rule;
  return is_its_own ? next->reason : Reason::none;
}

/// What failed a handler may be gone, as a row that was missing is. But the events that came before
/// its retry went ahead of it, so it is put off as it was then.
void put_off_as_before(const Past& past, const JournalEntry& verdict, Run& run) {
  const Reason reason = next_retried_for(past, verdict);
  if (reason == Reason::error) run.error = {"its handler failed here in the old store", true};
  if (reason == Reason::retry) run.retry_in = Duration(1);
}

/// Only its handler could say what it waited for. So it moves no key until the last move before its
/// own has been made, or it might overtake events that ran.
void wait_as_before(Engine& engine, storage::Storage& old, Step first_move, Run& run) {
  const std::optional<JournalEntry> move = old.journal.move_before(first_move);
  if (!move) return;
  const std::optional<StoredWatermark> ours = engine.storage.watermarks.find(move->key);
  if (ours && (ours->deleted() || ours->version >= move->version)) return;
  run.wait_for = move->key;
  run.wait_until = move->version;
}

void run_as_before(const Past& past, const Rule& rule, Transaction& tx, const Claim& claim) {
  storage::Storage& old = past.old;
  const bool is_stand_in = stands_in_for(old, tx.event()) != 0;
  std::optional<JournalEntry> verdict;
  std::optional<std::string> given_up;
  Step first_move = 0;
  for (const JournalEntry& step : past.steps.of_event(tx.ordinal())) {
    const bool is_its_own = is_named(rule, old.rules.at(step.rule).name);
    if (step.verdict == Verdict::discarded && step.reason == Reason::none &&
        (is_its_own || step.rule == whole_event)) {
      given_up = step.detail.empty() ? "it was discarded" : step.detail;
    }
    if (is_its_own && step.effect && first_move == 0) first_move = step.step;
    if (is_its_own && step.verdict) {
      verdict = step;
    } else if (is_its_own && is_stand_in) {
      tx.advance(step.key, step.version);
    }
  }
  if (!is_stand_in && rule.handle) rule.handle(tx, claim);
  Engine& engine = *detail::Context::of(tx).engine;
  Run& run = *engine.run;
  if (!run.succeeded()) return;
  // A mended handler could run it now, but a person may have made up for it by hand.
  if (given_up) throw Exception(Code::failed, *given_up);
  if (is_stand_in && verdict && verdict->verdict != Verdict::applied)
    throw Exception(Code::failed, "it was erased before it could run");
  if (!verdict) return;
  put_off_as_before(past, *verdict, run);
  if (is_stand_in && verdict->deferred_at && first_move != 0 && run.succeeded())
    wait_as_before(engine, old, first_move, run);
}

Rule follower_of(const Past& past, const Rule& rule) {
  Rule follower = rule;
  follower.read = [&past, rule](const Event& event, Claim& claim) {
    const Ordinal ordinal = stands_in_for(past.old, event);
    return ordinal != 0 ? read_stand_in(past.old, ordinal, rule, claim) : rule.read(event, claim);
  };
  follower.handle = [&past, rule](Transaction& tx, const Claim& claim) {
    run_as_before(past, rule, tx, claim);
  };
  return follower;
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

Rules following(const Past& past, const Rules& rules) {
  require_same_ids(past.old, Rulebook(rules));  // The events keep the ids that they were given.
  Rules followers;
  for (const Rule& rule : rules.list()) followers.add(follower_of(past, rule));
  if (rules.ids_from_content()) followers.identify_by_content();
  followers.content_by(rules.content(), rules.content_name());
  followers.name_ids(rules.id_scheme());
  followers.on_conflict(rules.on_conflict());
  return followers;
}

const BoundRule* successor_of(Engine& engine, storage::Storage& old, RuleId rule) {
  for (const BoundRule& ours : engine.rules.all()) {
    if (is_named(ours, old.rules.at(rule).name)) return &ours;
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

void admit_stand_in(Engine& engine, storage::Storage& old, const storage::LogEntry& erased) {
  const Event event{
      erased.type, "", erased.id, {{stand_in_field(old), std::to_string(erased.ordinal)}}};
  const Ordinal ordinal = append(engine, event, erased.fingerprint).ordinal;
  const std::vector<JournalEntry> steps = old.journal.of_event(ordinal);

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
