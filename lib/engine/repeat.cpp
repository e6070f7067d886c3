#include "engine/repeat.hpp"

#include <algorithm>

#include "engine/actions.hpp"
#include "engine/expire.hpp"
#include "engine/loop.hpp"
#include "engine/past.hpp"
#include "engine/record.hpp"
#include "engine/seed.hpp"
#include "engine/sequence.hpp"
#include "engine/timeline.hpp"
#include "inorder/batch.hpp"
#include "model/version.hpp"

namespace inorder::engine {
namespace {

using Entry = storage::TimelineEntry;

std::optional<Pending> subject_of(Engine& engine, storage::Storage& old, const Entry& entry) {
  const std::optional<RuleId> rule = same_rule(engine, old, entry.rule.value_or(whole_event));
  return rule ? engine.storage.pending.find(entry.ordinal, *rule) : std::nullopt;
}

/// What a retry of format 1 would take. It took conflicts with the rest.
std::vector<storage::PendingRef> selected_by(Engine& engine, storage::Storage& old,
                                             const Entry& entry) {
  std::vector<storage::PendingRef> found;
  const std::optional<Ordinal> ordinal =
      entry.ordinal == 0 ? std::nullopt : std::optional(entry.ordinal);
  std::optional<RuleId> rule;
  if (entry.rule) rule = same_rule(engine, old, *entry.rule).value_or(-1);
  engine.storage.pending.each_matching(ordinal, rule, entry.reason, [&](const auto& ref) {
    if (ref.reason != Reason::gap && (ref.reason != Reason::after || entry.reason))
      found.push_back(ref);
  });
  return found;
}

void repeat_retry(Engine& engine, storage::Storage& old, const Entry& entry) {
  if (entry.approximate) {
    for (const storage::PendingRef& ref : selected_by(engine, old, entry)) {
      Pending pending = engine.storage.pending.at(ref.ordinal, ref.rule);
      retry_one(engine, pending, true);
    }
  } else if (std::optional<Pending> pending = subject_of(engine, old, entry)) {
    // With other rules it may be a conflict now, which nobody has asked to run.
    if (pending->reason == entry.reason || pending->reason != Reason::conflict)
      retry_one(engine, *pending, !entry.joins);
  }
}

void repeat_discard(Engine& engine, storage::Storage& old, const Entry& entry) {
  const std::optional<Pending> pending = subject_of(engine, old, entry);
  if (!pending) return;
  // Text that was read again got its keys only then, and `erase` must find it by them.
  for (const JournalEntry& step : old.journal.of_event(entry.ordinal)) {
    if (pending->rule != whole_event || step.rule != whole_event || step.needs.empty()) continue;
    note(engine, entry);
    return record(engine, entry.ordinal, whole_event, {.after = step.needs},
                  given_up(*pending, step.detail), &*pending);
  }
  discard_one(engine, *pending, !entry.joins);
}

/// The part of the lowest gap that was skipped then.
std::optional<Gap> gap_of(Engine& engine, const Entry& entry) {
  std::optional<Gap> gap = lowest_gap(engine, entry.key);
  const std::int64_t last = entry.version.terms().at(1);
  if (!gap || gap->first > last) return std::nullopt;
  gap->last = std::min(gap->last, last);
  return gap;
}

void repeat_advance(Engine& engine, const Entry& entry) {
  const std::optional<StoredWatermark> watermark = engine.storage.watermarks.find(entry.key);
  if (!watermark || are_comparable(watermark->version, entry.version))
    Batch(engine.context).advance(entry.key, entry.version);
}

void repeat_seed(Engine& engine, storage::Storage& old, const Entry& entry) {
  const BoundRule* rule = successor_of(engine, old, entry.rule.value_or(whole_event));
  if (rule == nullptr) return repeat_advance(engine, entry);
  if (rule->policy.terms == entry.version.size())
    seed_key(engine, *rule, {entry.key, entry.version}, !entry.joins);
}

/// Mended rules may have given the key at once to an event that took a reset to run.
bool is_needless(Engine& engine, storage::Storage& old, const Entry& reset) {
  const std::optional<StoredWatermark> watermark = engine.storage.watermarks.find(reset.key);
  if (!watermark || watermark->holder == 0 || reset.version.empty()) return false;
  return std::ranges::any_of(old.journal.of_event(watermark->holder),
                             [&](const JournalEntry& step) {
                               return step.verdict == Verdict::applied && step.key == reset.key &&
                                      step.step > reset.version.front() &&
                                      same_rule(engine, old, step.rule) == watermark->rule;
                             });
}

void repeat_reset(Engine& engine, storage::Storage& old, const Entry& entry) {
  if (is_needless(engine, old, entry)) return;
  const Result<std::int64_t> reset =
      attempt([&] { return Batch(engine.context).reset(entry.key, entry.ordinal); });
  if (!reset && reset.error().code != Code::not_found) reset.value();
}

void repeat_expiry(Engine& engine, storage::Storage& old, const Entry& entry) {
  if (entry.ordinal == 0) return expire_if_due(engine, entry.key);
  const std::optional<RuleId> rule = same_rule(engine, old, entry.rule.value_or(whole_event));
  for (const JournalEntry& step : engine.storage.journal.of_event(entry.ordinal)) {
    if (step.rule == rule && step.verdict && !step.key.empty()) expire_if_due(engine, step.key);
  }
}

}  // namespace

std::optional<RuleId> same_rule(Engine& engine, storage::Storage& old, RuleId rule) {
  if (rule == whole_event) return rule;
  const BoundRule* ours = successor_of(engine, old, rule);
  return ours != nullptr ? ours->id : engine.storage.rules.named(old.rules.at(rule).name);
}

void do_due(Engine& engine, Pending pending) {
  const Cause cause = pending.woken ? Cause::woken : Cause::expired;
  note_due(engine, pending, cause);
  reconsider(engine, std::move(pending), cause);
}

void repeat(Engine& engine, storage::Storage& old, const Entry& entry) {
  switch (entry.kind) {
    case Entry::Kind::woken:
    case Entry::Kind::deadline:
      if (std::optional<Pending> pending = subject_of(engine, old, entry)) {
        const bool ends = entry.kind == Entry::Kind::deadline && pending->deadline &&
                          pending->reason == entry.reason;
        if ((ends || pending->woken) && engine.rules.serves(pending->rule))
          do_due(engine, std::move(*pending));
      }
      return;
    case Entry::Kind::retry:
      return repeat_retry(engine, old, entry);
    case Entry::Kind::discard:
      return repeat_discard(engine, old, entry);
    case Entry::Kind::skip:
      if (const std::optional<Gap> gap = gap_of(engine, entry)) skip(engine, *gap);
      return;
    case Entry::Kind::reset:
      return repeat_reset(engine, old, entry);
    case Entry::Kind::advance:
      return repeat_advance(engine, entry);
    case Entry::Kind::seed:
      return repeat_seed(engine, old, entry);
    case Entry::Kind::expire:
      return repeat_expiry(engine, old, entry);
    case Entry::Kind::erase:
    case Entry::Kind::upgrade:
      return;
  }
}

bool would_repeat(Engine& engine, storage::Storage& old, const Entry& entry) {
  if (entry.kind == Entry::Kind::retry)
    return std::ssize(selected_by(engine, old, entry)) >= entry.version.front();
  if (entry.kind != Entry::Kind::skip) return true;
  const std::optional<Gap> gap = lowest_gap(engine, entry.key);
  return gap && Version(gap->first, gap->last) == entry.version;
}

}  // namespace inorder::engine
