#include "engine/reset.hpp"

#include <algorithm>
#include <cassert>

#include "engine/action.hpp"
#include "engine/facts.hpp"
#include "engine/restart.hpp"
#include "engine/timeline.hpp"
#include "engine/wake.hpp"
#include "inorder/batch.hpp"
#include "model/time.hpp"
#include "model/version.hpp"

namespace inorder {
namespace engine {
namespace {

void drop_number(Pending& pending) {
  pending.first.reset();
  pending.place.clear();
  pending.flags.timed_out = pending.flags.released = false;
}

/// Forgets one key's watermark, and marks as woken what is to be decided again.
class Reset {
 public:
  Reset(Engine& engine, std::string_view key, Ordinal from)
      : engine_(engine),
        storage_(engine.storage),
        key_(key),
        from_(from),
        watermark_(storage_.watermarks.find(key).value_or(StoredWatermark())) {}

  /// Keeps what tells the events of the run that ends from those of the next, and retires its ids.
  void end_run() {
    const Runs runs{.ended = storage_.sequences.runs(key_).ended + 1,
                    .ended_at_event = storage_.log.last(),
                    .ended_at_step = storage_.journal.last()};
    storage_.sequences.set_runs(key_, runs);
    storage_.sequences.trim_earlier(key_, runs.ended);
    for (auto step = storage_.journal.find(watermark_.head); step;
         step = storage_.journal.find(step->previous)) {
      const std::optional<std::int64_t> number = number_in(step->version);
      if (step->verdict && number)
        storage_.sequences.add_earlier(key_, *number, step->ordinal, runs.ended);
    }
    ends_run_ = true;
  }

  /// Returns the pending verdicts that it has woken.
  std::deque<storage::PendingRef> forget_watermark() {
    storage_.journal.clear_history(key_, watermark_.head);
    storage_.watermarks.remove(key_);
    storage_.sequences.clear_run(key_);

    std::deque<storage::PendingRef> woken;
    for_each_found(
        engine_,
        [&](const auto& visit) { storage_.pending.each_mentioning(KeyRange::only(key_), visit); },
        [&](Pending& pending) {
          if (pending.rule == whole_event ? wake_conflict(pending)
                                          : pending.key == key_ && wake_pending(pending))
            woken.push_back({pending.ordinal, pending.rule, pending.reason});
          return true;
        });
    return woken;
  }

  /// Makes stale verdicts pending again, and returns how many.
  std::int64_t reopen_stale() {
    Rival rival;
    const std::optional<decide::Contender> holder =
        rival.load(engine_, watermark_.holder, watermark_.rule);
    std::int64_t count = 0;
    storage_.journal.each_mentioning(KeyRange::only(key_), [&](const JournalEntry& step) {
      if (was_beaten(step) && picks(step.ordinal, step.rule, step.version) && reopen(step, holder))
        ++count;
      return true;
    });
    return count;
  }

  [[nodiscard]] const StoredWatermark& watermark() const { return watermark_; }

 private:
  /// One that is dated ahead of the clock would only freeze the key again.
  bool picks(Ordinal ordinal, RuleId rule, const Version& version) {
    const bool is_time = storage_.rules.at(rule).ordering.starts_with("latest");
    // As versions, since more terms may follow the time.
    const bool is_ahead = is_time && engine_.now >= clock_is_set_from &&
                          version >= Version(later_by(engine_.now, Duration(1)));
    return ordinal >= from_ && !is_ahead;
  }

  bool wake_conflict(Pending& pending) {
    if (!ends_run_ || pending.reason != Reason::conflict || pending.ordinal < from_ ||
        pending.flags.of_old_run || pending.woken) {
      return false;
    }
    pending.woken = pending.flags.of_new_run = true;
    storage_.pending.replace(pending);
    return true;
  }

  bool wake_pending(Pending& pending) {
    if (pending.flags.of_old_run) return false;
    if (pending.first && pending.ordinal < from_) {
      leave_in_old_run(engine_, pending);
      return false;
    }
    // Of the invalid ones, only one that disagreed with the watermark was read to its end.
    const bool disagreed = pending.reason == Reason::invalid && !pending.version.empty();
    const bool again =
        picks(pending.ordinal, pending.rule, pending.version) &&
        (pending.first ? pending.reason != Reason::error
                       : pending.beaten_by != 0 || pending.reason == Reason::late || disagreed);
    if (pending.first) {
      drop_number(pending);
      pending.version = {};  // With `wrap`, it may now mean another number.
      pending.range_from.reset();
    }
    pending.woken |= again;
    storage_.pending.replace(pending);
    return again;
  }

  [[nodiscard]] bool was_beaten(const JournalEntry& step) const {
    if (step.verdict != Verdict::stale) return false;
    if (step.key != key_)
      return step.reason == Reason::deleted && step.beaten_by == watermark_.holder;
    // A new count may also have lost to a holder before the last.
    return step.beaten_by == watermark_.holder || (from_ != 0 && step.reason == Reason::older);
  }

  /// A copy of the holder stays stale, or it would only take the holder's place.
  bool reopen(const JournalEntry& step, const std::optional<decide::Contender>& holder) {
    const storage::LogEntry entry = storage_.log.at(step.ordinal);
    const bool is_copy =
        holder && entry.type == holder->event->type &&
        holder->is_like({.event = &entry, .ordinal = step.ordinal, .rule = step.rule});
    if (entry.erased || is_copy) return false;

    Pending pending;
    pending.ordinal = step.ordinal;
    pending.rule = step.rule;
    pending.verdict = Verdict::delayed;
    pending.reason = Reason::retry;
    pending.key = step.key;
    pending.version = step.version;
    pending.range_from = step.range_from;
    pending.lateness = step.lateness;
    pending.deferred_at = step.deferred_at.value_or(engine_.now);
    pending.woken = true;
    pending.flags.lists_needs = !step.needs.empty();

    storage_.journal.remove(step);
    storage_.pending.insert(pending);
    storage_.pending.list_needs(pending.ordinal, pending.rule, step.needs);
    engine_.receipt.decided(pending.ordinal, storage_.rules.at(pending.rule).name, pending.key,
                            pending, Verdict::stale);
    return true;
  }

  Engine& engine_;
  storage::Storage& storage_;
  std::string_view key_;
  Ordinal from_;
  StoredWatermark watermark_;
  bool ends_run_ = false;
};

std::int64_t reset_key(Engine& engine, std::string_view key, Ordinal from) {
  storage::Storage& storage = engine.storage;
  note_reset(engine, key, from);
  const std::optional<Restart> restart = find_restart(storage, key);
  if (from == 0 && restart) from = restart->from;
  Reset reset(engine, key, from);
  Runs runs = storage.sequences.runs(key);
  const bool first_id_came_again = storage.pending.find(runs.first_again, whole_event).has_value();
  if (restart || first_id_came_again || (from != 0 && reset.watermark().kind == Effect::sequence)) {
    reset.end_run();
  } else if (runs.first_again != 0 || runs.stale_snapshot != 0) {
    storage.sequences.set_runs(key, {runs.ended, runs.ended_at_event, runs.ended_at_step});
  }
  std::int64_t count = std::ssize(reset.forget_watermark());
  count += reset.reopen_stale();
  storage.actions.add({engine.now, "reset", std::string(key), reset.watermark().holder, "",
                       std::to_string(count) + " to decide again" +
                           (from == 0 ? "" : ", from event " + std::to_string(from))});
  return count;
}

}  // namespace

void follow_restart(Engine& engine, std::string_view key, Ordinal from) {
  assert(from != 0);
  Reset reset(engine, key, from);
  reset.end_run();
  std::deque<storage::PendingRef> woken = reset.forget_watermark();
  std::ranges::sort(woken, {}, &storage::PendingRef::ordinal);
  for (const storage::PendingRef& ref : woken) wake(engine, ref, Cause::woken);
}

void leave_in_old_run(Engine& engine, Pending pending) {
  drop_number(pending);
  pending.flags.of_old_run = true;
  if (const Verdict was = pending.verdict; was != Verdict::parked) {
    pending.verdict = Verdict::parked;
    pending.reason = Reason::late;
    pending.detail = decide::of_old_run;
    pending.waits_for.clear();
    pending.waits_until = {};
    pending.started_at = pending.deadline = pending.first_start = std::nullopt;
    pending.woken = pending.flags.asked_to_wait = pending.flags.may_be_late = false;
    engine.receipt.decided(pending.ordinal, engine.storage.rules.at(pending.rule).name, pending.key,
                           pending, was);
  }
  engine.storage.pending.replace(pending);
}

}  // namespace engine

std::int64_t Batch::reset(std::string_view key, Ordinal from) {
  engine::Engine& engine = *context_.engine;
  if (!engine.storage.watermarks.find(key) &&
      !engine.storage.sequences.range_from(key, INT64_MIN)) {
    throw Exception(Code::not_found, "the key " + in_quotes(key) + " has no watermark to forget");
  }
  if (from < 0 || from > engine.storage.log.last() + 1) {
    throw Exception(Code::not_found, "there is no event " + std::to_string(from) +
                                         " to reset from: the log ends at " +
                                         std::to_string(engine.storage.log.last()));
  }
  return do_action(engine, [&] { return engine::reset_key(engine, key, from); });
}

}  // namespace inorder
