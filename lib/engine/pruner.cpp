#include "engine/pruner.hpp"

#include <algorithm>

#include "db/runs.hpp"
#include "engine/expire.hpp"
#include "storage/steps_ahead.hpp"

namespace inorder::engine {
namespace {

constexpr std::size_t ranges_at_once = 1000;
constexpr std::size_t steps_at_once = 64;

/// Removing a step cuts its key's history, so a number that stays behind it needs a milestone.
void bridge(storage::Storage& storage, const JournalEntry& removed) {
  std::optional<JournalEntry> step = storage.journal.find(removed.previous);
  while (step && step->effect == Effect::history) step = storage.journal.find(step->previous);
  if (step && step->effect == Effect::sequence) {
    storage.sequences.add_milestone(step->key, step->numbers().last, step->step);
  }
}

}  // namespace

void remove_steps(storage::Storage& storage, std::span<const JournalEntry> steps) {
  storage.journal.remove(steps);
  for (const JournalEntry& step : steps) {
    if (step.effect == Effect::sequence)
      storage.sequences.remove_milestone(step.key, step.numbers().last, step.step);
    if (step.effect == Effect::sequence || step.effect == Effect::history) bridge(storage, step);
  }
}

Pruner::Pruner(Engine& engine, const Retention& ages, const Calendar& calendar, Pruned& pruned,
               bool is_dry_run)
    : engine_(engine),
      storage_(engine.storage),
      ages_(ages),
      calendar_(calendar),
      pruned_(pruned),
      is_dry_run_(is_dry_run),
      read_through_(storage_.positions.slowest_reader().value_or(INT64_MAX)) {}

/// An event that came before the clock was set is as old as the first one after that.
storage::Received Pruner::dated(const storage::Received& event) {
  if (event.at >= clock_is_set_from || calendar_.now() < clock_is_set_from) return event;
  if (event.ordinal < undated_from_ || event.ordinal > next_dated_.ordinal) {
    undated_from_ = event.ordinal;
    next_dated_ = storage_.log.first_with_set_clock(event.ordinal)
                      .value_or(storage::Received{INT64_MAX, calendar_.now()});
  }
  return next_dated_;
}

bool Pruner::prune_events(Ordinal& cursor, std::size_t limit) {
  const std::vector<storage::Received> events = storage_.log.arrivals(cursor, limit);
  bool done = events.size() < limit;
  storage::StepsAhead steps(storage_.journal);
  for (const storage::Received& event : events) {
    const storage::Received as_of = dated(event);
    const bool is_old = as_of.at < calendar_.limit_for_event(as_of.ordinal, ages_.events);
    // One dated ahead of the clock says nothing about those behind it.
    if (!is_old && as_of.at <= calendar_.now()) {
      done = true;
      break;
    }
    cursor = event.ordinal;
    if (is_old) prune(event, steps.of_event(event.ordinal));
  }
  remove_doomed();
  return done;
}

void Pruner::prune_now(std::vector<Ordinal> ordinals) {
  std::ranges::sort(ordinals);
  ordinals.erase(std::unique(ordinals.begin(), ordinals.end()), ordinals.end());
  for (const Ordinal ordinal : ordinals) {
    if (ordinal != 0)
      prune(storage_.log.arrivals(ordinal - 1, 1).at(0), storage_.journal.of_event(ordinal));
  }
  remove_doomed();
}

void Pruner::remove_doomed_steps() {
  db::each_run(std::span(doomed_).subspan(std::exchange(without_steps_, doomed_.size())),
               [&](Ordinal first, Ordinal last) {
                 storage_.log.each(first - 1, static_cast<std::size_t>(last - first + 1),
                                   [&](const storage::LogEntry& entry) {
                                     keep_id(entry,
                                             std::ranges::equal_range(doomed_steps_, entry.ordinal,
                                                                      {}, &JournalEntry::ordinal));
                                     return true;
                                   });
               });
  remove_steps(storage_, doomed_steps_);
  doomed_steps_.clear();
}

void Pruner::remove_doomed() {
  remove_doomed_steps();
  without_steps_ = 0;
  storage_.log.remove(doomed_);
  storage_.details.remove(std::exchange(doomed_, {}));
}

std::int64_t Kept::* Pruner::why_needed(const JournalEntry& step) {
  if (ages_.events && step.settled_at >= calendar_.limit_for_step(step.step, ages_.events))
    return &Kept::recent;
  if (step.verdict == Verdict::applied && step.step > read_through_) return &Kept::unread;
  if (!step.effect) return nullptr;
  const std::optional<StoredWatermark> watermark = storage_.watermarks.find(step.key);
  if (!watermark || (watermark->holder != step.ordinal && watermark->head != step.step))
    return nullptr;
  return is_dry_run_ && may_expire(engine_, calendar_, step.key, *watermark) ? nullptr
                                                                             : &Kept::holders;
}

void Pruner::prune(const storage::Received& event, std::span<const JournalEntry> steps) {
  std::int64_t Kept::* reason =
      storage_.pending.of_event(event.ordinal).empty() ? nullptr : &Kept::pending;
  for (auto step = steps.begin(); reason == nullptr && step != steps.end(); ++step)
    reason = why_needed(*step);
  if (reason == nullptr && event.ordinal == storage_.log.last()) reason = &Kept::recent;
  if (reason != nullptr) {
    ++(pruned_.kept.*reason);
    return;
  }
  // Recent ids are rebuilt from the very rows that are about to go. Watermarks need only the steps
  // that are kept.
  if (event.ordinal > storage_.state.ids_through) storage_.ids.flush();

  doomed_.push_back(event.ordinal);
  doomed_steps_.insert(doomed_steps_.end(), steps.begin(), steps.end());
  ++pruned_.events;
  if (doomed_steps_.size() >= steps_at_once) remove_doomed_steps();
}

void Pruner::keep_id(const storage::LogEntry& entry, std::span<const JournalEntry> steps) {
  std::vector<std::string> keys;
  for (const JournalEntry& step : steps) {
    if (!step.key.empty()) keys.push_back(step.key);
    keys.insert(keys.end(), step.needs.begin(), step.needs.end());
  }
  const storage::Received event{entry.ordinal, entry.received_at};
  const storage::Received as_of = dated(event);
  if (entry.fingerprint &&
      (entry.erased || as_of.at >= calendar_.limit_for_event(as_of.ordinal, ages_.ids))) {
    std::optional<std::int64_t> digest;
    if (!entry.erased) {
      const std::optional<Event> content = engine_.rules.by_content(entry);
      digest = storage_.ids.digest(content ? *content : entry);
    }
    storage_.pruned_ids.add({event.ordinal, as_of.at}, {entry.id, *entry.fingerprint, digest},
                            keys);
  } else if (entry.fingerprint) {
    ++pruned_.ids;
    storage_.state.forgotten_through = std::max(storage_.state.forgotten_through, event.ordinal);
  }
}

bool Pruner::forget_ids(Ordinal& cursor, std::size_t limit) {
  if (!ages_.ids) return true;
  const Ordinal after = cursor;
  std::size_t count = 0;
  for (const storage::Received& id : storage_.pruned_ids.oldest(after, limit)) {
    if (id.at >= calendar_.limit_for_event(id.ordinal, ages_.ids)) break;
    cursor = id.ordinal;
    ++count;
  }
  pruned_.ids += storage_.pruned_ids.remove(after, cursor);
  storage_.state.forgotten_through = std::max(storage_.state.forgotten_through, cursor);
  return count < limit;
}

bool Pruner::prune_the_rest(Ordinal old_event, std::size_t limit) {
  if (!ages_.events || is_dry_run_) return true;
  const Time before = calendar_.limit_for_event(old_event, ages_.events);
  const std::int64_t advances =
      storage_.journal.remove_advances(before, storage_.state.keys_through, limit);
  const std::int64_t actions = storage_.actions.remove(before, limit);
  if (std::cmp_greater_equal(std::max(advances, actions), limit)) return false;
  prune_ranges(before);
  return true;
}

/// A range below its key's watermark only tells a late number from a repeated one. The lowest
/// skipped range stays, or a late first and second number would look like a restart.
void Pruner::prune_ranges(Time before) {
  std::string key;
  std::string key_of_lowest;
  std::int64_t last = INT64_MIN;
  for (bool more = true; more;) {
    const auto skipped = storage_.sequences.ranges_before(before, key, last, ranges_at_once);
    for (const auto& [its_key, range] : skipped) {
      const std::optional<StoredWatermark> watermark = storage_.watermarks.find(key = its_key);
      last = range.last;
      const bool is_lowest =
          range.kind == SkippedRange::Kind::skipped && std::exchange(key_of_lowest, key) != key;
      if (range.kind != SkippedRange::Kind::before_first && watermark &&
          (watermark->deleted() || (last < watermark->number() && !is_lowest)) &&
          !storage_.pending.has_number(key, range.first, last)) {
        storage_.sequences.remove_range(key, last);
      }
    }
    more = skipped.size() == ranges_at_once;
  }
}

}  // namespace inorder::engine
