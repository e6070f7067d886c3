#include "engine/restart.hpp"

#include <algorithm>
#include <map>

#include "engine/loop.hpp"
#include "engine/reset.hpp"
#include "engine/sequence.hpp"
#include "engine/wake.hpp"
#include "storage/backfills.hpp"
#include "storage/survey.hpp"

namespace inorder::engine {
namespace {

/// Where an event would stand in one of its sequences.
struct Position {
  std::string key;
  Numbers numbers;
  decide::Turn::Fate fate;
  const Policy* policy;
};

std::vector<Position> positions_of(Engine& engine, const Event& event) {
  std::vector<Position> positions;
  for (const BoundRule* rule : engine.rules.for_type(event.type)) {
    if (rule->policy.order != Order::sequence) continue;
    Reading reading = read_claim(engine, *rule, event);
    if (!reading.taken || !reading.fault.empty()) continue;
    Rival rival;
    const decide::Facts facts =
        load_facts(engine, {event, 0, engine.now, *rule}, reading.claim, nullptr, rival);
    if (facts.deleted_by || !facts.disagreement.empty()) continue;
    positions.push_back(
        {reading.claim.key, decide::numbers_of(reading.claim), facts.turn.fate, &rule->policy});
  }
  return positions;
}

/// True if it is parked as a conflict, and nobody has said to decide it again.
bool is_conflict(storage::Storage& storage, Ordinal ordinal) {
  return std::ranges::any_of(storage.pending.of_event(ordinal), [](const Pending& pending) {
    return pending.reason == Reason::conflict && !pending.woken;
  });
}

bool is_of_ended_run(storage::Storage& storage, std::string_view key, Ordinal ordinal) {
  const Runs runs = storage.sequences.runs(key);
  if (ordinal > runs.ended_at_event) return false;
  const auto settled_then = [&](const JournalEntry& step) {
    return step.key == key && step.step <= runs.ended_at_step;
  };
  const auto left_behind = [&](const Pending& pending) {
    return pending.key == key && pending.flags.of_old_run;
  };
  return !storage.log.find(ordinal) ||
         std::ranges::any_of(storage.journal.of_event(ordinal), settled_then) ||
         std::ranges::any_of(storage.pending.of_event(ordinal), left_behind);
}

/// A pending event with numbers in one sequence.
struct Numbered : storage::PendingRef {
  Numbers numbers{};
  bool came_again = false;  ///< One of its numbers has run with other content.
};

/// Oldest first.
std::vector<Numbered> pending_numbers(Engine& engine, std::string_view key) {
  std::vector<Numbered> found;
  engine.storage.pending.each_mentioning(KeyRange::only(key), [&](const storage::PendingRef& ref) {
    const Pending pending = engine.storage.pending.at(ref.ordinal, ref.rule);
    if (pending.woken || pending.flags.of_old_run) return;
    const bool conflict = ref.reason == Reason::conflict;
    if (pending.has_number() && pending.key == key)
      found.push_back({ref, pending.numbers(), conflict});
    if (ref.rule != whole_event || !conflict) return;
    for (const Position& position : positions_of(engine, engine.storage.log.at(ref.ordinal))) {
      if (position.key == key && !position.policy->snapshot)
        found.push_back({ref, position.numbers, position.fate == decide::Turn::Fate::ran});
    }
  });
  std::ranges::sort(found, {}, &Numbered::ordinal);
  return found;
}

/// The last arrival among the events that ran under a key.
Ordinal last_that_ran(storage::Storage& storage, std::string_view key) {
  Ordinal last = 0;
  Step at = storage.watermarks.find(key).value_or(StoredWatermark()).head;
  while (const std::optional<JournalEntry> step = storage.journal.find(at)) {
    last = std::max(last, step->ordinal);
    // All that ran before one that never waited had come before it.
    if (!step->deferred_at && step->ordinal != 0) break;
    at = step->previous;
  }
  return last;
}

/// The new run begins with the earlier of its first two numbers, or with higher ones that came
/// before them and after the old run's last event.
Ordinal start_of_new_run(storage::Storage& storage, std::string_view key,
                         const std::vector<Numbered>& pending, Ordinal shown_from) {
  const Ordinal last_old = last_that_ran(storage, key);
  Ordinal from = shown_from;
  for (auto each = pending.rbegin(); each != pending.rend() && each->ordinal > last_old; ++each) {
    if (each->ordinal >= shown_from) continue;
    // One whose handler has been tried had its turn in the old run.
    if (each->reason == Reason::retry || each->reason == Reason::error ||
        each->reason == Reason::after)
      break;
    from = each->ordinal;
  }
  return from;
}

/// Of two events that claim one number of the new run, the later is the likelier to be of it.
void leave_superseded(Engine& engine, const std::vector<Numbered>& pending, Ordinal from) {
  std::map<std::int64_t, Ordinal> newest;
  for (auto each = pending.rbegin(); each != pending.rend() && each->ordinal >= from; ++each) {
    if (each->numbers.empty()) continue;
    const auto [later, is_new] = newest.emplace(each->numbers.first, each->ordinal);
    if (is_new || engine.rules.have_same_content(engine.storage.log.at(each->ordinal),
                                                 engine.storage.log.at(later->second))) {
      continue;
    }
    leave_in_old_run(engine, engine.storage.pending.at(each->ordinal, each->rule));
  }
}

std::optional<std::int64_t> first_number(storage::Storage& storage,
                                         const RepeatedNumber& repeated) {
  if (!repeated.policy->first_is_any) return repeated.policy->first;
  const std::optional<SkippedRange> range = storage.sequences.range_from(repeated.key, INT64_MIN);
  if (!range || range->kind != SkippedRange::Kind::before_first) return std::nullopt;
  return range->last + 1;
}

/// Notes a conflict in `runs`. True if the first two numbers may both have come again only now.
bool may_complete_pair(storage::Storage& storage, const RepeatedNumber& repeated, Runs& runs) {
  const bool has_first = runs.first_again != 0 && is_conflict(storage, runs.first_again);
  if (repeated.numbers.first != first_number(storage, repeated))
    return has_first && repeated.numbers.first == runs.second_number;
  const std::int64_t second = successor(repeated.numbers.last);
  const bool is_news = !has_first || runs.second_number != second;
  runs.first_again = repeated.ordinal;
  runs.second_number = second;
  runs.second_again = runs.parked_from = 0;
  storage.sequences.set_runs(repeated.key, runs);
  return is_news;
}

void act_on(Engine& engine, const RepeatedNumber& repeated) {
  storage::Storage& storage = engine.storage;
  const std::string& key = repeated.key;
  if (parked_run_from(storage, key) != 0 || !is_conflict(storage, repeated.ordinal)) return;
  Runs runs = storage.sequences.runs(key);
  if (!may_complete_pair(storage, repeated, runs)) return;
  const std::vector<Numbered> pending = pending_numbers(engine, key);
  const auto second = std::find_if(pending.rbegin(), pending.rend(), [&](const Numbered& each) {
    return each.came_again && each.numbers.first == runs.second_number;
  });
  if (second == pending.rend()) return;

  const Ordinal from =
      start_of_new_run(storage, key, pending, std::min(runs.first_again, second->ordinal));
  leave_superseded(engine, pending, from);
  const auto has_id = [&](Ordinal ordinal) { return !storage.log.at(ordinal).id.empty(); };
  if (repeated.policy->on_restart == OnRestart::follow && has_id(runs.first_again) &&
      has_id(second->ordinal)) {
    return follow_restart(engine, key, from);
  }
  runs.second_again = second->ordinal;
  runs.parked_from = from;
  storage.sequences.set_runs(key, runs);
  for (const Numbered& each : pending) {
    if (each.ordinal < from || each.reason != Reason::gap) continue;
    if (!storage.pending.at(each.ordinal, each.rule).flags.of_old_run)
      wake(engine, each, Cause::woken);
  }
}

void note_stale(storage::Storage& storage, std::string_view key, Ordinal ordinal,
                bool is_snapshot) {
  Runs runs = storage.sequences.runs(key);
  if (runs.stale_snapshot == 0 && !is_snapshot) return;
  const Step head = storage.watermarks.find(key).value_or(StoredWatermark()).head;
  if (runs.stale_snapshot != 0 && runs.stale_at_step == head) {
    if (std::exchange(runs.stale_since, true)) return;
  } else {
    runs.stale_snapshot = is_snapshot ? ordinal : 0;
    runs.stale_at_step = head;
    runs.stale_since = false;
  }
  storage.sequences.set_runs(key, runs);
}

}  // namespace

Ordinal parked_run_from(storage::Storage& storage, std::string_view key) {
  if (!storage.sequences.any_in_doubt()) return 0;
  const Runs runs = storage.sequences.runs(key);
  const bool stands = runs.parked_from != 0 && is_conflict(storage, runs.first_again) &&
                      is_conflict(storage, runs.second_again);
  return stands ? runs.parked_from : 0;
}

std::optional<Restart> find_restart(storage::Storage& storage, std::string_view key) {
  if (const Ordinal from = parked_run_from(storage, key); from != 0)
    return Restart{std::string(key), from, true};
  const Runs runs = storage.sequences.runs(key);
  if (!runs.stale_since ||
      runs.stale_at_step != storage.watermarks.find(key).value_or(StoredWatermark()).head ||
      storage::Survey(storage.db).has_pending_after(key, runs.stale_snapshot)) {
    return std::nullopt;
  }
  return Restart{std::string(key), runs.stale_snapshot, false};
}

Ordinal find_in_earlier_runs(Engine& engine, std::string_view key, Numbers numbers,
                             const Event& event) {
  for (const Ordinal ordinal : engine.storage.sequences.earlier_with(key, numbers.last)) {
    const std::optional<storage::LogEntry> earlier = engine.storage.log.find(ordinal);
    if (earlier && !earlier->erased && engine.rules.have_same_content(*earlier, event))
      return ordinal;
  }
  return 0;
}

std::optional<Numbers> numbers_in(Engine& engine, const Event& event) {
  const std::vector<Position> positions = positions_of(engine, event);
  const auto differs = [&](const Position& each) { return each.numbers != positions[0].numbers; };
  if (positions.empty() || std::ranges::any_of(positions, differs)) return std::nullopt;
  return positions[0].numbers;
}

bool reuses_retired_id(Engine& engine, const Event& event, Ordinal first_with_id) {
  return std::ranges::any_of(positions_of(engine, event), [&](const Position& position) {
    // If the new run has the number already, this is a conflict within that run.
    return position.fate != decide::Turn::Fate::ran &&
           is_of_ended_run(engine.storage, position.key, first_with_id) &&
           !is_live(engine.storage, position.key, position.numbers);
  });
}

bool repeats_backfill(Engine& engine, const Event& event, Ordinal first_with_id) {
  storage::Storage& storage = engine.storage;
  if (!storage::Backfills(storage.db).has(first_with_id)) return false;
  const std::optional<storage::LogEntry> first = storage.log.find(first_with_id);
  const auto is_parked = [](const Pending& pending) { return pending.verdict == Verdict::parked; };
  // One that is parked may lack what this one has.
  return (!first || first->type == event.type) &&
         std::ranges::none_of(storage.pending.of_event(first_with_id), is_parked) &&
         positions_of(engine, event).empty();
}

void watch_for_restart(Engine& engine, Ordinal ordinal, RuleId rule, const std::string& key,
                       const decide::Ruling& ruling) {
  const BoundRule* ours = engine.rules.find(rule);
  if (ours == nullptr || ours->policy.order != Order::sequence) return;
  if (ruling.reason == Reason::older)
    note_stale(engine.storage, key, ordinal, ours->policy.snapshot);
  if (ruling.reason == Reason::conflict && ruling.has_number())
    engine.repeated_numbers.push_back({key, ordinal, ruling.numbers(), &ours->policy});
}

void watch_for_restart(Engine& engine, Ordinal ordinal, const Event& event) {
  for (Position& position : positions_of(engine, event)) {
    if (position.fate == decide::Turn::Fate::ran)
      engine.repeated_numbers.push_back(
          {std::move(position.key), ordinal, position.numbers, position.policy});
  }
}

void act_on_restarts(Engine& engine) {
  for (const RepeatedNumber& repeated : std::exchange(engine.repeated_numbers, {}))
    act_on(engine, repeated);
}

void reconsider_in_new_run(Engine& engine, Pending& pending) {
  const storage::LogEntry entry = engine.storage.log.at(pending.ordinal);
  if (reuses_retired_id(engine, entry, pending.beaten_by)) {
    engine.storage.pending.remove(pending);
    engine.receipt.withdrawn(pending.ordinal, pending.verdict);
    return offer(engine, entry, entry.ordinal, entry.received_at, {});
  }
  pending.woken = pending.flags.of_new_run = false;
  engine.storage.pending.replace(pending);
  watch_for_restart(engine, pending.ordinal, entry);
}

}  // namespace inorder::engine
