// Sequences in the model. Each number that was applied or skipped is kept on its own.

#include <algorithm>

#include "model.hpp"

namespace inorder::sim {

void Model::decide_number(Slot slot, Cause cause) {
  Standing& standing = verdicts_.at(slot);
  const std::string key = key_of(slot);
  const Space space = ordering(slot);
  // With `wrap`, a number keeps the meaning that it had when it came.
  if (!standing.place) standing.version = unwrapped(slot);
  if (must_wait(slot, cause)) return;

  standing.place.reset();
  if (standing.of_old_run) {
    if (standing.may_be_late)
      run(slot, Reason::late, cause, false);
    else
      record(slot, Verdict::parked, Reason::late);
  } else if (rule(slot).snapshot) {
    if (!parks_with_new_run(slot)) decide_snapshot(slot, cause);
  } else if (space.snapshot_first && mark(key) == nullptr) {
    record(slot, Verdict::waiting, Reason::after);
    standing.lacks_snapshot = true;
  } else {
    std::optional<std::int64_t>& first_seen = sequences_[key].first_seen;
    if (space.any_first && mark(key) == nullptr && !first_seen) first_seen = standing.version[0];
    standing.place = numbers_of(slot).place();
    decide_turn(slot, cause);
  }
}

void Model::decide_turn(Slot slot, Cause cause) {
  Standing& standing = verdicts_.at(slot);
  const std::string key = key_of(slot);
  const Numbers numbers = numbers_of(slot);
  const std::int64_t next = next_number(key);
  has_guessed_ |= may_forget(key, numbers.first);
  const Fate fate = fate_of(key, numbers);
  if (fate.ran_as != 0) return decide_number_again(slot, fate.ran_as, cause);

  // An event with an id is known by that, so only one without is compared with earlier runs.
  const Ordinal earlier = event(slot.first).id.empty() ? copy_in_earlier_runs(slot) : 0;
  if (earlier != 0) return record(slot, Verdict::stale, Reason::repeat, earlier);
  if (parks_with_new_run(slot)) return;
  if (fate.is_missed) {
    if (decide_late(slot, cause)) note_late(slot);
  } else if (fate.is_covered) {
    record(slot, Verdict::stale, Reason::older, mark(key)->holder.first);
  } else if (numbers.first > next) {
    decide_number_ahead(slot, cause);
  } else {
    if (standing.reason == Reason::gap) standing.timed_out = standing.released;
    if (!numbers.empty()) standing.place = Numbers{next, next}.place();
    run(slot, Reason::none, cause, !numbers.empty());
  }
}

Model::Fate Model::fate_of(const std::string& key, Numbers numbers) const {
  const Sequence& sequence = sequence_of(key);
  if (numbers.first <= sequence.snapshot && numbers.last <= sequence.snapshot) {
    return {.is_covered = true};
  }
  const Mark* held = mark(key);
  Fate fate{.is_missed = !numbers.empty()};
  for (auto number = std::max(numbers.first, sequence.snapshot + 1); number <= numbers.last;
       ++number) {
    if (sequence.ran_late.contains(number)) return {.ran_as = sequence.ran_late.at(number)};
    if (sequence.applied.contains(number)) {
      fate.ran_as = sequence.applied.at(number);
      // Of several events that it overlaps, one that ran out of turn is compared, or else the last.
      if (number < first_number(key)) break;
    } else if (!sequence.skipped.contains(number) &&
               (number >= first_number(key) || number >= next_number(key))) {
      fate.is_missed = false;
    }
  }
  if (fate.ran_as != 0) return {.ran_as = fate.ran_as};
  // Only `advance` passes a number and leaves no trace of it.
  fate.is_covered = !numbers.empty() && held != nullptr && numbers.last <= held->version[0];
  return fate;
}

void Model::decide_number_again(Slot slot, Ordinal first_time, Cause cause) {
  const Entry& twin = event(first_time);
  has_guessed_ |= twin.pruned || twin.forgotten;
  const std::string key = key_of(slot);
  const Numbers numbers = numbers_of(slot);
  const bool in_part = numbers.first < next_number(key) && numbers.last >= next_number(key);
  if (in_part) situations_.insert("a range that overlaps");
  const Entry& entry = event(slot.first);
  if (!in_part && (twin.erased ? entry.id.empty() : twin.has_body_of(entry))) {
    record(slot, Verdict::stale, Reason::repeat, first_time);
  } else if (verdicts_.at(slot).may_conflict) {
    run(slot, Reason::late, cause, in_part);
  } else if (const Ordinal earlier = copy_in_earlier_runs(slot); earlier != 0) {
    record(slot, Verdict::stale, Reason::repeat, earlier);
  } else {
    record(slot, Verdict::parked, Reason::conflict, first_time);
    repeated_.push_back({key, slot.first, numbers});
  }
}

/// Once its time is up it has no deadline: gaps are skipped for it until it has run.
void Model::decide_number_ahead(Slot slot, Cause cause) {
  Standing& standing = verdicts_.at(slot);
  standing.timed_out =
      standing.reason == Reason::gap && (standing.timed_out || cause == Cause::expired);
  if (standing.timed_out && is_past_max_gap(slot)) {
    return record(slot, Verdict::parked, Reason::timeout);
  }
  put_off(slot, Verdict::waiting, Reason::gap, standing.timed_out ? 0 : rule(slot).timeout);
}

bool Model::is_past_max_gap(Slot slot) const {
  const std::int64_t max_gap = rule(slot).max_gap != 0 ? rule(slot).max_gap : 1'000'000;
  return numbers_of(slot).first - next_number(key_of(slot)) > max_gap;
}

void Model::decide_snapshot(Slot slot, Cause cause) {
  const Standing& standing = verdicts_.at(slot);
  const Mark* held = mark(key_of(slot));
  const Ordinal holder = held != nullptr ? held->holder.first : 0;
  if (held != nullptr && standing.version <= held->version) {
    const bool same = standing.version == held->version && holder != 0 && !event(holder).erased &&
                      event(holder).has_body_of(event(slot.first));
    record(slot, Verdict::stale, same ? Reason::repeat : Reason::older, holder);
  } else if (held != nullptr && is_past_max_gap(slot) && !standing.may_be_late) {
    record(slot, Verdict::parked, Reason::timeout, holder);
  } else {
    run(slot, Reason::none, cause, true);
  }
}

/// Notes the numbers of an event that has run and is about to take its key.
void Model::pass_numbers(Slot slot) {
  const std::string key = key_of(slot);
  const Numbers numbers = numbers_of(slot);
  Sequence& sequence = sequences_[key];
  if (rule(slot).snapshot) return cover(key, numbers.last);
  const Mark* held = mark(key);
  for (std::int64_t number = numbers.first; number <= numbers.last; ++number) {
    if (held == nullptr || number > held->version[0]) {
      sequence.skipped.erase(number);
      sequence.ran_late.erase(number);
    }
    if (!sequence.skipped.contains(number)) sequence.applied[number] = slot.first;
  }
}

void Model::note_late(Slot slot) {
  const std::string key = key_of(slot);
  const Numbers numbers = numbers_of(slot);
  Sequence& sequence = sequences_.at(key);
  for (auto number = std::max(numbers.first, sequence.snapshot + 1); number <= numbers.last;
       ++number) {
    sequence.skipped.erase(number);
    sequence.ran_late[number] = slot.first;
  }
  if (mark(key) == nullptr) sequence.before_watermark.push_back(slot.first);
}

/// What a snapshot covers is stale. A conflict stays, for a person to see.
void Model::cover(const std::string& key, std::int64_t through) {
  Sequence& sequence = sequences_.at(key);
  situations_.insert("a snapshot");
  sequence.snapshot = through;
  sequence.ran_late.erase(sequence.ran_late.begin(), sequence.ran_late.upper_bound(through));
  sequence.skipped.erase(sequence.skipped.begin(), sequence.skipped.upper_bound(through));
  for (const Reason reason :
       {Reason::after, Reason::retry, Reason::error, Reason::timeout, Reason::late}) {
    for (const Slot& slot : numbered(key)) {
      const Numbers numbers = numbers_of(slot);
      if (verdicts_.at(slot).reason == reason && std::max(numbers.first, numbers.last) <= through) {
        wake(slot, Cause::woken);
      }
    }
  }
}

const Model::Sequence& Model::sequence_of(const std::string& key) const {
  static const Sequence untouched;
  const auto found = sequences_.find(key);
  return found != sequences_.end() ? found->second : untouched;
}

Model::Numbers Model::numbers_of(Slot slot) const {
  const std::int64_t first = verdicts_.at(slot).version.at(0);
  return {first, first + extent_in(*case_, rule(slot), message(slot))};
}

std::int64_t Model::first_number(const std::string& key) const {
  const Space space = case_->space(key[0]);
  if (space.snapshot_first) return INT64_MIN;
  return space.any_first ? sequence_of(key).first_seen.value_or(INT64_MIN) : space.first;
}

std::int64_t Model::next_number(const std::string& key) const {
  const Sequence& sequence = sequence_of(key);
  const Mark* held = mark(key);
  std::int64_t next = held != nullptr ? held->version[0] + 1 : first_number(key);
  next = std::max(next, sequence.first_seen.value_or(next));
  while (sequence.ran_late.contains(next) || sequence.skipped.contains(next)) ++next;
  return next;
}

}  // namespace inorder::sim
