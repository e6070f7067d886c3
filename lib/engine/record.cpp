#include "engine/record.hpp"

#include "engine/sequence.hpp"
#include "engine/wake.hpp"

namespace inorder::engine {
namespace {

constexpr std::size_t most_detail_bytes = 2000;

void hold(Engine& engine, Held held, const Claim& claim, const Held* before) {
  tables::HeldTable& table = engine.tables.held;
  const bool listed = before != nullptr && before->flags.lists_needs;
  const bool waits_for_its_only_one =
      claim.after.size() == 1 && held.waits_for == claim.after.front() && !held.flags.asked_to_wait;
  held.flags.lists_needs = !claim.after.empty() && !waits_for_its_only_one;
  held.deferred_at = before != nullptr ? before->deferred_at : engine.now;
  if (before != nullptr) {
    table.replace(held);
  } else {
    table.insert(held);
  }
  if (listed || held.flags.lists_needs) {
    table.list_needs(held.ordinal, held.rule,
                     held.flags.lists_needs ? claim.after : std::vector<std::string>());
  }
}

void settle(Engine& engine, Settled step, const decide::Ruling& ruling) {
  if (!step.effect) {
    engine.tables.steps.append(step);
    return;
  }
  const std::optional<Mark> before = engine.tables.marks.find(step.key);
  const std::optional<Mark> mark = append_effect(engine, step, before);
  if (ruling.first) note_number(engine, step, before, *ruling.first);
  if (step.effect != Effect::history) wake_waiters(engine, step.key, *mark, before.has_value());
}

/// Under a tombstone that erases, a later arrival is erased whether or not it could be judged.
void erase_if_deleted(Engine& engine, Ordinal ordinal, const Claim& claim) {
  const auto erases = [&](const std::string& key) {
    const std::optional<Mark> mark = key.empty() ? std::nullopt : engine.tables.marks.find(key);
    return mark && mark->kind == Effect::erased;
  };
  if (erases(claim.key) || std::ranges::any_of(claim.after, erases))
    engine.events_to_erase.push_back(ordinal);
}

}  // namespace

std::optional<Mark> append_effect(Engine& engine, Settled& step,
                                  const std::optional<Mark>& before) {
  // A number that runs late before any has run in turn has no watermark to hang its history on.
  if (!before && step.effect == Effect::history) {
    Settled plain = step;
    plain.effect.reset();
    step.step = engine.tables.steps.append(plain);
    return std::nullopt;
  }
  step.previous = before ? before->head : 0;
  step.step = engine.tables.steps.append(step);
  Mark mark = step.effect == Effect::history
                  ? *before
                  : Mark{step.version, step.ordinal, step.rule, *step.effect};
  mark.head = step.step;
  engine.tables.marks.set(step.key, mark);
  return mark;
}

void record(Engine& engine, Ordinal ordinal, RuleId rule, const Claim& claim,
            const decide::Ruling& ruling, const Held* before, std::string place) {
  if (ruling.detail.size() > most_detail_bytes) {
    decide::Ruling shorter = ruling;
    shorter.detail = std::string(clip(ruling.detail, most_detail_bytes - 3)) + "...";
    record(engine, ordinal, rule, claim, shorter, before, std::move(place));
    return;
  }
  if (before == nullptr || before->verdict != ruling.verdict || before->reason != ruling.reason ||
      before->attempts != ruling.attempts || before->deadline != ruling.deadline ||
      before->waits_for != ruling.waits_for || before->woken) {
    const BoundRule* ours = engine.rules.find(rule);
    engine.ledger.decided(ordinal, ours != nullptr ? ours->name : engine.tables.rules.at(rule).name,
                          claim.key, ruling,
                          before != nullptr ? std::optional(before->verdict) : std::nullopt);
  }

  if (is_pending(ruling.verdict)) {
    hold(engine, {ruling, ordinal, rule, claim.key, std::move(place)}, claim, before);
  } else {
    if (before != nullptr) engine.tables.held.remove(*before);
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
            .detail = ruling.detail},
           ruling);
  }
  if (ruling.reason == Reason::deleted || ruling.reason == Reason::invalid ||
      ruling.reason == Reason::conflict) {
    erase_if_deleted(engine, ordinal, claim);
  }
}

decide::Ruling settled_as(Verdict verdict) {
  decide::Ruling ruling;
  ruling.verdict = verdict;
  return ruling;
}

Claim stored_claim(Engine& engine, const Held& held) {
  Claim claim{.key = held.key};
  engine.tables.held.each_need(held, 0, [&](std::int64_t, std::string_view key) {
    claim.after.emplace_back(key);
    return true;
  });
  if (!held.waits_for.empty() && held.need >= std::ssize(claim.after)) {
    claim.after.push_back(held.waits_for);  // Its handler asked for that.
  }
  return claim;
}

void discard(Engine& engine, const Held& held, std::string detail) {
  decide::Ruling ruling = settled_as(Verdict::discarded);
  ruling.version = held.version;
  ruling.lateness = held.lateness;
  ruling.attempts = held.attempts;
  ruling.detail = std::move(detail);
  record(engine, held.ordinal, held.rule, stored_claim(engine, held), ruling, &held);
  give_up_number(engine, held);
}

}  // namespace inorder::engine
