// Sequences in the model. Each number that was applied or skipped is kept on its own.

#include <algorithm>

#include "model.hpp"

namespace inorder::sim {

void Model::decide_number(Slot slot, Cause cause) {
  Standing& standing = verdicts_.at(slot);
  const std::string key = key_of(slot);
  const Mark* held = mark(key);
  Sequence& sequence = sequences_[key];
  if (ordering(slot).any_first && held == nullptr && !sequence.first_seen) {
    sequence.first_seen = version_in(ordering(slot), message(slot))[0];
  }
  // With `wrap`, a number keeps the meaning that it had when it came.
  if (standing.version.empty()) standing.version = unwrapped(slot);
  if (must_wait(slot, cause)) return;

  const std::int64_t number = standing.version[0];
  has_guessed_ |= may_forget(key, number);
  if (const auto twin = sequence.applied.find(number); twin != sequence.applied.end()) {
    decide_number_again(slot, twin->second, cause);
  } else if (number == next_number(key)) {
    if (standing.reason == Reason::gap) standing.timed_out = standing.released;
    if (run(slot, Reason::none, cause, true)) sequence.applied[number] = slot.first;
  } else if (sequence.skipped.contains(number) || number < first_number(key)) {
    if (!decide_late(slot, cause)) return;
    sequence.skipped.erase(number);
    sequence.applied[number] = slot.first;
    // Before the key has a watermark, its history has only the first event of each late number.
    if (held == nullptr) histories_[key].push_back(slot.first);
  } else if (number < next_number(key)) {
    record(slot, Verdict::stale, Reason::older, held->holder.first);  // `advance` passed it.
  } else {
    decide_number_ahead(slot, cause);
  }
}

void Model::decide_number_again(Slot slot, Ordinal first_time, Cause cause) {
  const Entry& twin = event(first_time);
  has_guessed_ |= twin.pruned;
  if (twin.erased || twin.payload == event(slot.first).payload) {
    record(slot, Verdict::stale, Reason::repeat, first_time);
  } else if (verdicts_.at(slot).may_conflict) {
    run(slot, Reason::late, cause, false);
  } else {
    record(slot, Verdict::parked, Reason::conflict);
  }
}

/// Once its time is up it has no deadline: gaps are skipped for it until it has run.
void Model::decide_number_ahead(Slot slot, Cause cause) {
  Standing& standing = verdicts_.at(slot);
  standing.timed_out =
      standing.reason == Reason::gap && (standing.timed_out || cause == Cause::expired);
  const std::int64_t max_gap = rule(slot).max_gap != 0 ? rule(slot).max_gap : 1'000'000;
  if (standing.timed_out && standing.version[0] - next_number(key_of(slot)) > max_gap) {
    return record(slot, Verdict::parked, Reason::timeout);
  }
  put_off(slot, Verdict::waiting, Reason::gap, standing.timed_out ? 0 : rule(slot).timeout);
}

/// Wakes the lowest event whose turn has come or gone, skipping gaps for one whose time is up.
void Model::carry_on(const std::string& key) {
  for (Cause cause = Cause::woken; !numbered(key).empty(); cause = Cause::released) {
    const std::int64_t next = next_number(key);
    bool overdue = false;
    for (const Slot& slot : numbered(key)) {
      const Standing& standing = verdicts_.at(slot);
      if (standing.reason != Reason::gap) continue;
      if (standing.version[0] > next) {
        overdue |= standing.timed_out;
      } else {
        wake(slot, cause);
        if (is_ours(slot)) return;
      }
    }
    if (!overdue || skip_lowest_gap(key).empty()) return;
  }
}

/// The gap ends below the lowest number that can still run by itself.
Answer Model::skip_lowest_gap(const std::string& key) {
  const auto waits = [&](Slot slot) { return verdicts_.at(slot).reason == Reason::gap; };
  if (std::ranges::none_of(numbered(key), waits)) return {};
  const std::int64_t next = next_number(key);
  const std::set<std::int64_t> live = live_numbers(key);
  const auto end = live.lower_bound(next);
  if (end == live.end() || *end == next) return {};
  Sequence& sequence = sequences_.at(key);
  for (std::int64_t number = next; number < *end; ++number) {
    if (!sequence.applied.contains(number)) sequence.skipped.insert(number);
  }
  return {next, *end - 1};
}

void Model::give_number_up(Slot slot) {
  const std::string key = key_of(slot);
  const Terms& version = verdicts_.at(slot).version;
  const Mark* held = mark(key);
  if (version.empty() || ordering(slot).order != Order::sequence) return;
  if ((held != nullptr && held->deleted) || version[0] < next_number(key)) return;
  Sequence& sequence = sequences_.at(key);
  if (!sequence.applied.contains(version[0]) && !live_numbers(key).contains(version[0])) {
    sequence.skipped.insert(version[0]);
  }
}

std::int64_t Model::first_number(const std::string& key) const {
  const Space space = case_->space(key[0]);
  return space.any_first ? sequences_.at(key).first_seen.value_or(INT64_MIN) : space.first;
}

std::int64_t Model::next_number(const std::string& key) const {
  const Sequence& sequence = sequences_.at(key);
  const Mark* held = mark(key);
  std::int64_t next = first_number(key);
  if (held != nullptr) next = std::max(next, held->version[0] + 1);
  while (sequence.applied.contains(next) || sequence.skipped.contains(next)) ++next;
  return next;
}

/// The pending events that have a number in this sequence, lowest first. None once it is deleted.
std::vector<Slot> Model::numbered(const std::string& key) const {
  const Mark* held = mark(key);
  if (!sequences_.contains(key) || (held != nullptr && held->deleted)) return {};
  std::vector<Slot> slots = pending([&](Slot slot, const Standing& standing) {
    return !standing.version.empty() && key_of(slot) == key;
  });
  std::ranges::sort(slots, {},
                    [&](Slot slot) { return std::pair(verdicts_.at(slot).version[0], slot); });
  return slots;
}

std::set<std::int64_t> Model::live_numbers(const std::string& key) const {
  std::set<std::int64_t> live;
  for (const Slot& slot : numbered(key)) {
    const Standing& standing = verdicts_.at(slot);
    if (standing.verdict != Verdict::parked) live.insert(standing.version[0]);
  }
  return live;
}

void Model::add_gaps(const std::string& key, State& state) const {
  const Sequence& sequence = sequences_.at(key);
  for (const std::int64_t number : sequence.skipped) state.gaps.emplace(key, number, true);

  std::set<std::int64_t> present = sequence.skipped;
  std::optional<std::int64_t> top;
  for (const Slot& slot : numbered(key)) {
    const Standing& standing = verdicts_.at(slot);
    present.insert(standing.version[0]);
    if (standing.reason == Reason::gap) top = standing.version[0];
  }
  if (!top) return;
  for (std::int64_t number = next_number(key); number < *top; ++number) {
    if (present.contains(number) || sequence.applied.contains(number)) continue;
    state.gaps.emplace(key, number, false);
  }
}

}  // namespace inorder::sim
