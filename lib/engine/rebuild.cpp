#include "engine/rebuild.hpp"

#include <algorithm>
#include <set>

#include "engine/admit.hpp"
#include "engine/erase.hpp"
#include "engine/facts.hpp"
#include "engine/loop.hpp"
#include "engine/record.hpp"
#include "engine/repeat.hpp"
#include "engine/stand_ins.hpp"
#include "model/hash.hpp"
#include "model/time.hpp"
#include "storage/survey.hpp"

namespace inorder::engine {
namespace {

using storage::TimelineEntry;

/// The same in two stores that have both been through it.
std::uint64_t digest_of(const TimelineEntry& entry) {
  const Digest start{
      static_cast<std::uint64_t>(nanoseconds(entry.at)),
      static_cast<std::uint64_t>(entry.ordinal) << 8 | static_cast<std::uint64_t>(entry.kind)};
  const Digest named = hash(start, entry.key);
  // A reset's version is a step, and each store numbers its own.
  return (entry.kind == TimelineEntry::Kind::reset ? named : hash(named, entry.version.bytes()))
      .low;
}

/// Logs an event that is to have a verdict as a whole, with its keys, so that `erase` can find it.
void log_whole(Engine& engine, const Event& event, std::optional<storage::Fingerprint> fingerprint,
               const decide::Ruling& ruling, std::vector<std::string> keys) {
  const Ordinal ordinal = append(engine, event, fingerprint).ordinal;
  std::ranges::move(keys_in(engine, event), std::back_inserter(keys));
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  record(engine, ordinal, whole_event, {.after = std::move(keys)}, ruling, nullptr);
}

bool is_conflict(Engine& engine, const storage::LogEntry& event) {
  storage::Ids& ids = engine.storage.ids;
  return !event.id.empty() && !ids.candidates(ids.of_id(event.id)).empty() &&
         (event.fingerprint == ids.of_whole(event) ||
          event.fingerprint == ids.of_whole(engine.rules.by_content(event).value_or(event)));
}

/// False if it is left out: logged, but discarded.
bool copy_event(Engine& engine, const Past& past, const storage::LogEntry& event) {
  storage::Storage& old = past.old;
  if (const std::optional<Pending> pending = old.pending.find(event.ordinal, whole_event);
      pending && !is_conflict(engine, event)) {
    // It could not be read, or the event with which it is in conflict has been forgotten.
    std::vector<std::string> keys;
    old.pending.each_need(*pending, 0, [&](std::int64_t, std::string_view key) {
      keys.emplace_back(key);
      return true;
    });
    decide::Ruling parked = decide::invalid(pending->detail, nullptr);
    parked.reason = pending->reason;
    parked.beaten_by = pending->beaten_by;
    parked.version = pending->version;
    parked.range_from = pending->range_from;
    log_whole(engine, event, event.fingerprint, parked, keys);
    return true;
  }
  const std::span<const JournalEntry> steps = past.steps.of_event(event.ordinal);
  const auto discard = std::ranges::find_if(steps, [](const JournalEntry& step) {
    return step.rule == whole_event && step.verdict == Verdict::discarded;
  });
  const bool was_discarded = discard != steps.end();
  // What was parked first is parked again, until the timeline comes to its discard.
  if (was_discarded && !(discard->deferred_at && is_conflict(engine, event))) {
    log_whole(engine, event, event.fingerprint,
              discard->deferred_at ? decide::invalid(discard->detail, nullptr)
                                   : given_up({}, discard->detail),
              discard->needs);
    return false;
  }
  if (!admit(engine, event).duplicate) return !was_discarded;
  log_whole(engine, event, engine.storage.ids.of_whole(event),
            given_up({}, "by the rules of a rebuild it is a duplicate"), {});
  return false;
}

}  // namespace

RebuildPlace Rebuild::start(Engine& engine) {
  engine.storage.state.clock_seen = old_.state.clock_seen;
  engine.storage.state.dip_ends_at = old_.state.dip_ends_at;
  engine.storage.clock.copy_from(old_.clock);

  RebuildPlace place{.ordinal = engine.storage.log.last(), .at = engine.storage.log.last_arrival()};
  place.entry = timeline_.last_before(place.ordinal);
  // Of what came after its last event, this store may have had some.
  std::multiset<std::uint64_t> had;
  storage::Timeline ours(engine.storage.db);
  for (auto entry = ours.next(ours.last_before(place.ordinal)); entry;
       entry = ours.next(entry->number)) {
    had.insert(digest_of(*entry));
  }

  // The same thing may happen twice at one time, and this store may have had only the first.

  for (auto entry = timeline_.next(place.entry);
       !had.empty() && entry && entry->after <= place.ordinal;
       entry = timeline_.next(entry->number)) {
    if (const auto same = had.find(digest_of(*entry)); same != had.end()) {
      had.erase(same);
      place.entry = entry->number;
    }
  }
  past_.retries = timeline_.retries(place.entry);
  place.in_format_1 = timeline_.has(TimelineEntry::Kind::upgrade, place.entry);
  return place;
}

bool Rebuild::has_changed(const BoundRule& rule, storage::Storage& ours) {
  std::optional<RuleId> was = old_.rules.named(rule.name);
  if (!was) was = old_.rules.named(rule.was);
  return !was || old_.rules.at(*was).waiting != ours.rules.at(rule.id).waiting;
}

void Rebuild::end_by_clock(Engine& engine, const RebuildPlace& place, Time through) {
  storage::Storage& storage = engine.storage;
  while (storage.pending.any()) {
    std::optional<std::pair<storage::Due, RuleId>> first;
    const auto consider = [&](RuleId rule) {
      for (const std::optional<storage::Due>& due :
           {storage.deadlines.first_run(rule),
            storage.deadlines.first_wait_end(rule, Time::min())}) {
        if (due && due->at <= through && (!first || *due < first->first)) first = {*due, rule};
      }
    };
    if (place.in_format_1 && engine.rules.serves(whole_event)) consider(whole_event);
    for (const BoundRule& rule : engine.rules.all()) {
      if (place.in_format_1 || has_changed(rule, storage)) consider(rule.id);
    }
    if (!first) return;
    do_due(engine, storage.pending.at(first->first.ordinal, first->second));
    drain(engine);
  }
}

void Rebuild::move_clock(Engine& engine, RebuildPlace& place, Time to) {
  // Format 1 ended waits as a write began. Now they end with it, after its events.
  if (!place.in_format_1 && to != place.at) end_by_clock(engine, place, engine.now = place.at);
  engine.now = place.at = to;
  if (place.in_format_1) end_by_clock(engine, place, to);
}

void Rebuild::take_event(Engine& engine, RebuildPlace& place, const storage::LogEntry& event) {
  move_clock(engine, place, event.received_at);
  engine.receipt = {};  // Nobody reads it, and it takes ordinals to have no gaps.
  if (event.ordinal - 1 > engine.storage.log.last()) engine.storage.log.skip_to(event.ordinal - 1);
  if (event.erased) {
    admit_stand_in(engine, old_, event);
    stand_ins_.push_back(event.ordinal);
  }
  if (event.erased || !copy_event(engine, past_, event)) ++place.left_out;
  drain(engine);
  place.ordinal = event.ordinal;
  ++place.events;
}

bool Rebuild::comes_before(Engine& engine, const TimelineEntry& entry,
                           const storage::LogEntry& event) {
  if (entry.after >= event.ordinal) return false;
  if (!entry.approximate || event.ordinal > old_.state.format_1_through) return true;
  return entry.at < event.received_at ||
         (entry.at == event.received_at && would_repeat(engine, old_, entry));
}

std::optional<TimelineEntry> Rebuild::take_action(Engine& engine, RebuildPlace& place,
                                                  TimelineEntry first) {
  move_clock(engine, place, first.at);
  if (first.kind == TimelineEntry::Kind::upgrade) place.in_format_1 = false;
  const BoundRule* rule = successor_of(engine, old_, first.rule.value_or(whole_event));
  const bool is_by_clock = first.kind == TimelineEntry::Kind::deadline && rule != nullptr &&
                           has_changed(*rule, engine.storage);
  engine.rules.stands_aside = first.without_rules;
  std::vector<Ordinal> erased;
  std::optional<TimelineEntry> entry = std::move(first);
  do {
    past_.entry = entry->number;
    if (entry->kind == TimelineEntry::Kind::erase) erased.push_back(entry->ordinal);
    const std::optional<Pending> pending =
        is_by_clock ? engine.storage.pending.find(entry->ordinal, rule->id) : std::nullopt;
    if (!pending || pending->deadline <= entry->at) repeat(engine, old_, *entry);
    entry = timeline_.next(place.entry = entry->number);
  } while (entry && entry->joins && entry->at == place.at);
  erase_events(engine, std::move(erased));
  drain(engine);
  engine.rules.stands_aside = false;
  return entry;
}

void Rebuild::go_on(Engine& engine, RebuildPlace& place, std::size_t limit) {
  engine.rules.stands_aside = false;
  past_.entry = place.entry;
  past_.steps.forget();
  engine.rules.past_tie = [&past = past_](const Rule& rule, Ordinal earlier, Ordinal later) {
    return erased_tie(past, rule, earlier, later);
  };
  const std::vector<storage::LogEntry> events = old_.log.page(place.ordinal, limit);
  std::optional<TimelineEntry> entry = timeline_.next(place.entry);
  auto event = events.begin();
  for (std::size_t taken = 0; taken < limit; ++taken) {
    if (!events.empty() && event == events.end()) return;
    if (entry && (events.empty() || comes_before(engine, *entry, *event))) {
      entry = take_action(engine, place, std::move(*entry));
    } else if (!events.empty()) {
      take_event(engine, place, *event++);
    } else {
      end_by_clock(engine, place, engine.now = place.at);
      finish(engine);
      place.done = true;
      return;
    }
  }
}

/// Steps may be numbered otherwise here. A reader goes just before the first that it has not had.
Step Rebuild::same_place(Engine& engine, Step read) {
  Step through = engine.storage.journal.last();
  old_.journal.each_applied(read, std::nullopt, [&](const JournalEntry& unread) {
    const std::optional<RuleId> rule = same_rule(engine, old_, unread.rule);
    for (const JournalEntry& step : engine.storage.journal.of_event(unread.ordinal)) {
      if (step.rule == rule && step.verdict == Verdict::applied)
        through = std::min(through, step.step - 1);
    }
    return true;
  });
  Step next = INT64_MAX;
  engine.storage.journal.each_applied(read, std::nullopt, [&](const JournalEntry& step) {
    next = step.step;
    return false;
  });
  return read <= through && through < next ? read : through;
}

/// The timeline does not say where a step of the clock made waits start again.
void Rebuild::take_starts_of_waits(Engine& engine) {
  storage::PendingTable& ours = engine.storage.pending;
  old_.pending.each_matching({}, {}, {}, [&](const storage::PendingRef& ref) {
    const BoundRule* rule = successor_of(engine, old_, ref.rule);
    if (rule == nullptr || has_changed(*rule, engine.storage)) return;
    const Pending was = old_.pending.at(ref.ordinal, ref.rule);
    std::optional<Pending> pending =
        was.started_at ? ours.find(ref.ordinal, rule->id) : std::nullopt;
    if (!pending || pending->reason != was.reason || pending->attempts != was.attempts) return;
    if (pending->started_at == was.started_at && pending->first_start == was.first_start) return;
    pending->started_at = was.started_at;
    pending->first_start = was.first_start;
    pending->deadline = was.deadline;
    ours.replace(*pending);
    engine.storage.keep_up_now_and_then();
  });
}

void Rebuild::finish(Engine& engine) {
  storage::Storage& storage = engine.storage;
  erase_events(engine, stand_ins_);  // Format 1 did not say when, and other rules may not erase.
  drain(engine);
  take_starts_of_waits(engine);
  if (old_.log.last() > storage.log.last()) storage.log.skip_to(old_.log.last());
  for (const auto& [id, rule] : old_.rules.all()) {
    const BoundRule* ours = successor_of(engine, old_, id);
    if (rule.seeded && ours != nullptr) storage.rules.mark_seeded(ours->id);
  }
  storage.positions.clear();
  old_.positions.each(
      [&](std::string_view name, std::string_view value) { storage.positions.save(name, value); });
  for (const ReaderStatus& reader : storage::Survey(old_.db).readers())
    storage.positions.mark_read(reader.name, same_place(engine, reader.step));
  storage.actions.clear();
  storage::Survey(old_.db).each_action([&](const Action& action) { storage.actions.add(action); });
  storage::Timeline(storage.db).replace(timeline_.forgotten());
}

}  // namespace inorder::engine
