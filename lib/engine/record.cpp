#include "engine/record.hpp"

#include <algorithm>
#include <cassert>

#include "engine/restart.hpp"
#include "engine/sequence.hpp"
#include "engine/wake.hpp"
#include "engine/wild_times.hpp"

namespace inorder::engine {
namespace {

constexpr std::size_t most_detail_bytes = 2000;

void keep_pending(Engine& engine, Pending pending, const Claim& claim, const Pending* before) {
  storage::PendingTable& table = engine.storage.pending;
  const bool listed = before != nullptr && before->flags.lists_needs;
  const bool waits_for_its_only_one = claim.after.size() == 1 &&
                                      pending.waits_for == claim.after.front() &&
                                      !pending.flags.asked_to_wait;
  pending.flags.lists_needs = !claim.after.empty() && !waits_for_its_only_one;
  if (!pending.first && pending.reason != Reason::window && !pending.flags.stalls_window) {
    pending.place.clear();  // It has left its window.
    pending.place_quotes_payload = false;
  }
  if (before != nullptr && before->started_at == pending.started_at)
    pending.first_start = before->first_start;
  pending.deferred_at = before != nullptr ? before->deferred_at : engine.now;
  if (before != nullptr) {
    table.replace(*before, pending);
  } else {
    table.insert(pending);
  }
  if (listed || pending.flags.lists_needs) {
    table.list_needs(pending.ordinal, pending.rule,
                     pending.flags.lists_needs ? claim.after : std::vector<std::string>());
  }
}

void settle(Engine& engine, JournalEntry step, const decide::Ruling& ruling) {
  if (!step.effect) {
    engine.storage.journal.append(step);
    return;
  }
  const std::optional<StoredWatermark> before = engine.storage.watermarks.find(step.key);
  const std::optional<StoredWatermark> watermark = append_effect(engine, step, before);
  if (ruling.passes != decide::Passes::nothing) note_numbers(engine, step, before, ruling);
  if (step.effect == Effect::latest) note_time(engine, step, ruling.flags.was_ahead);
  if (step.effect != Effect::history)
    wake_waiters(engine, step.key, *watermark, before.has_value());
}

/// Under a tombstone that erases, a later arrival is erased whether or not it could be judged.
void erase_if_deleted(Engine& engine, Ordinal ordinal, const Claim& claim) {
  const auto erases = [&](const std::string& key) {
    const std::optional<StoredWatermark> watermark =
        key.empty() ? std::nullopt : engine.storage.watermarks.find(key);
    return watermark && watermark->kind == Effect::erased;
  };
  if (erases(claim.key) || std::ranges::any_of(claim.after, erases))
    engine.under_erased_keys.push_back(ordinal);
}

void tell_receipt(Engine& engine, Ordinal ordinal, RuleId rule, const Claim& claim,
                  const decide::Ruling& ruling, const Pending* before) {
  if (before != nullptr && before->verdict == ruling.verdict && before->reason == ruling.reason &&
      before->attempts == ruling.attempts && before->deadline == ruling.deadline &&
      before->waits_for == ruling.waits_for && !before->woken) {
    return;
  }
  const BoundRule* ours = engine.rules.find(rule);
  engine.receipt.decided(ordinal, ours != nullptr ? ours->name : engine.storage.rules.at(rule).name,
                         claim.key, ruling,
                         before != nullptr ? std::optional(before->verdict) : std::nullopt);
}

/// Queues the events of its sequence or window whose turn this verdict may have brought.
void schedule_next(Engine& engine, const Claim& claim, const decide::Ruling& ruling,
                   const Pending* before) {
  if (before != nullptr &&
      ((before->flags.stalls_window && before->reason == Reason::retry) ||
       (before->reason == Reason::window && ruling.reason != Reason::window))) {
    if (const auto next = engine.storage.pending.next_in_stalled_window(before->key))
      wake(engine, *next, Cause::released);
  }
  const bool had_number = before != nullptr && before->first;
  if (had_number && ruling.verdict == Verdict::discarded) return give_up_numbers(engine, *before);

  // A wait that begins, or goes on as it was, frees no other number.
  const bool only_waits =
      ruling.reason == Reason::gap &&
      (before == nullptr ||
       (!ruling.flags.timed_out && before->first == ruling.first && before->place == ruling.place));
  const bool in_sequence = ruling.first || ruling.passes == decide::Passes::snapshot;
  if (in_sequence && !only_waits) follow_sequence(engine, claim.key);
  if (had_number && (!in_sequence || before->key != claim.key))
    follow_sequence(engine, before->key);
}

}  // namespace

std::optional<StoredWatermark> append_effect(Engine& engine, JournalEntry& step,
                                             const std::optional<StoredWatermark>& before) {
  // A number that runs late before any has run in turn has no watermark to hang its history on.
  if (!before && step.effect == Effect::history) {
    JournalEntry plain = step;
    plain.effect.reset();
    step.step = engine.storage.journal.append(plain);
    return std::nullopt;
  }
  assert(!before || !before->deleted());
  assert(!before || step.effect == Effect::history || step.effect >= Effect::deleted ||
         before->version <= step.version);
  step.previous = before ? before->head : 0;
  step.step = engine.storage.journal.append(step);
  StoredWatermark watermark =
      step.effect == Effect::history
          ? *before
          : StoredWatermark{step.version, step.ordinal, step.rule, *step.effect};
  watermark.head = step.step;
  engine.storage.watermarks.set(step.key, watermark);
  return watermark;
}

void record(Engine& engine, Ordinal ordinal, RuleId rule, const Claim& claim,
            const decide::Ruling& ruling, const Pending* before, std::span<const Move> moves) {
  assert(before == nullptr || (before->ordinal == ordinal && before->rule == rule));
  assert(ruling.verdict == Verdict::applied || (!ruling.effect && moves.empty()));
  if (ruling.detail.size() > most_detail_bytes) {
    decide::Ruling shorter = ruling;
    shorter.detail = std::string(clip(ruling.detail, most_detail_bytes - 3)) + "...";
    record(engine, ordinal, rule, claim, shorter, before, moves);
    return;
  }
  tell_receipt(engine, ordinal, rule, claim, ruling, before);
  if (ruling.starts_sequence) note_first_seen(engine, claim.key, ruling.numbers().first);

  if (is_pending(ruling.verdict)) {
    keep_pending(engine, {ruling, ordinal, rule, claim.key}, claim, before);
  } else {
    if (before != nullptr) engine.storage.pending.remove(*before);
    settle(engine,
           {.ordinal = ordinal,
            .rule = rule,
            .verdict = ruling.verdict,
            .reason = ruling.reason,
            .effect = ruling.effect,
            .key = claim.key,
            .version = ruling.version,
            .beaten_by = ruling.beaten_by,
            .settled_at = engine.now,
            .deferred_at = before != nullptr ? std::optional(before->deferred_at) : std::nullopt,
            .lateness = ruling.lateness,
            .attempts = ruling.attempts,
            .needs = claim.after,
            .detail = ruling.detail,
            .range_from = ruling.range_from},
           ruling);
  }
  if (ruling.reason == Reason::deleted || ruling.reason == Reason::invalid ||
      ruling.reason == Reason::conflict) {
    erase_if_deleted(engine, ordinal, claim);
  }
  if (ruling.verdict == Verdict::stale || ruling.reason == Reason::conflict)
    watch_for_restart(engine, ordinal, rule, claim.key, ruling);
  for (const Move& move : moves) announce(engine, move);
  schedule_next(engine, claim, ruling, before);
}

decide::Ruling settled_as(Verdict verdict) {
  decide::Ruling ruling;
  ruling.verdict = verdict;
  return ruling;
}

Claim stored_claim(Engine& engine, const Pending& pending) {
  Claim claim{.key = pending.key};
  if (pending.flags.lacks_snapshot) return claim;
  engine.storage.pending.each_need(pending, 0, [&](std::int64_t, std::string_view key) {
    claim.after.emplace_back(key);
    return true;
  });
  if (!pending.waits_for.empty() && pending.need >= std::ssize(claim.after)) {
    claim.after.push_back(pending.waits_for);  // Its handler asked for that.
  }
  return claim;
}

decide::Ruling given_up(const Standing& pending, std::string detail) {
  decide::Ruling ruling = settled_as(Verdict::discarded);
  ruling.version = pending.version;
  ruling.range_from = pending.range_from;
  ruling.lateness = pending.lateness;
  ruling.attempts = pending.attempts;
  ruling.detail = std::move(detail);
  return ruling;
}

void discard(Engine& engine, const Pending& pending, std::string detail) {
  record(engine, pending.ordinal, pending.rule, stored_claim(engine, pending),
         given_up(pending, std::move(detail)), &pending);
}

}  // namespace inorder::engine
