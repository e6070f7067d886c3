// Versions, ties and windows in the model.

#include <algorithm>

#include "model.hpp"

namespace inorder::sim {

void Model::decide_version(Slot slot, Cause cause) {
  const Mark* held = mark(key_of(slot));
  Tie result{.wins = true};
  if (held != nullptr && !rule(slot).tombstone) {
    result = ordering(slot).order == Order::none ? Tie{.reason = Reason::repeat}
                                                 : contend(slot, verdicts_.at(slot).version, held);
  }
  if (!result.wins) return record(slot, Verdict::stale, result.reason, held->holder.first);
  run(slot, result.reason, cause, true);
}

/// Equal versions all run, so none of them is reported as a tie. False if lower versions have to
/// run before it can be decided.
bool Model::decide_window(Slot slot, Cause cause) {
  const Standing& standing = verdicts_.at(slot);
  const Mark* held = mark(key_of(slot));
  if (held != nullptr && standing.version < held->version) {
    decide_late(slot, cause);
  } else if (!standing.released) {
    put_off(slot, Verdict::delayed, Reason::window, ordering(slot).window);
  } else if (cause != Cause::released && release_below(slot)) {
    if (cause != Cause::expired) wake(slot, cause);
    return false;
  } else {
    run(slot, Reason::none, cause, contend(slot, standing.version, held).wins);
  }
  return true;
}

/// Returns whether it ran.
bool Model::decide_late(Slot slot, Cause cause) {
  if (rule(slot).late == Late::apply || verdicts_.at(slot).may_be_late) {
    return run(slot, Reason::late, cause, false);
  }
  record(slot, Verdict::parked, Reason::late);
  return false;
}

/// Wakes, in order, what the window holds before this event. True if any of it is ours.
bool Model::release_below(Slot slot) {
  const auto sorts_before = [&](Slot one, Slot other) {
    const Terms& mine = verdicts_.at(one).version;
    const Terms& theirs = verdicts_.at(other).version;
    if (mine != theirs) return mine < theirs;
    // Of two events with one id, the second is a conflict that was let in, so it comes second.
    const std::string& id = event(one.first).id;
    const bool conflict = !id.empty() && id == event(other.first).id &&
                          one.second == other.second &&
                          event(one.first).type == event(other.first).type;
    if (conflict || tie(one, other).wins == tie(other, one).wins) return one < other;
    return tie(other, one).wins;
  };
  std::vector<Slot> lower = pending([&](Slot other, const Standing& standing) {
    return standing.reason == Reason::window && key_of(other) == key_of(slot) &&
           sorts_before(other, slot);
  });
  std::ranges::sort(lower, sorts_before);
  for (const Slot& each : lower) wake(each, Cause::released);
  return std::ranges::any_of(lower, [&](Slot each) { return is_ours(each); });
}

Model::Tie Model::contend(Slot slot, const Terms& version, const Mark* held) const {
  if (held == nullptr || version > held->version) return {.wins = true};
  const bool equal = version == held->version;
  const Ordinal holder = held->holder.first;
  if (holder == 0) return {.reason = equal ? Reason::repeat : Reason::older};
  if (holder == slot.first) return {.reason = Reason::repeat};

  Tie result = equal ? tie(slot, held->holder) : Tie{};
  if (!result.wins && result.reason == Reason::none) {
    const bool same = !event(holder).erased && event(holder).payload == event(slot.first).payload;
    result.reason = same ? Reason::repeat : Reason::older;
  }
  return result;
}

Model::Tie Model::tie(Slot one, Slot other) const {
  const Entry& mine = event(one.first);
  const Entry& theirs = event(other.first);
  const Ties ties = ordering(one).ties;
  const Reason reason =
      theirs.erased || mine.payload != theirs.payload ? Reason::tie : Reason::none;
  if (ties == Ties::arrival) return {one.first > other.first, reason};

  const std::pair my_place{one.second, rule(one).types.find(mine.type)};
  const std::pair their_place{other.second, rule(other).types.find(theirs.type)};
  if (my_place != their_place) return {my_place > their_place};

  if (mine.id != theirs.id && !case_->content_ids) {
    const bool greater =
        std::pair(mine.id.size(), mine.id) > std::pair(theirs.id.size(), theirs.id);
    return {greater == (ties == Ties::highest_id), reason};
  }
  // An erased holder keeps its key, or a copy of it would bring the text back.
  return {!theirs.erased && mine.payload > theirs.payload, reason};
}

Terms Model::unwrapped(Slot slot) const {
  const Space space = ordering(slot);
  const std::string key = key_of(slot);
  Terms version = version_in(space, message(slot));
  if (space.wrap == 0) return version;
  std::optional<std::int64_t> near;
  if (space.order == Order::sequence) near = space.any_first ? next_number(key) : space.first;
  if (const Mark* held = mark(key)) near = held->version[0];
  if (!near) return version;
  while (2 * (version[0] - *near) > space.wrap) version[0] -= space.wrap;
  while (2 * (*near - version[0]) >= space.wrap) version[0] += space.wrap;
  return version;
}

}  // namespace inorder::sim
