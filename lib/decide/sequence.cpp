#include <algorithm>
#include <cassert>

#include "decide/rulings.hpp"
#include "model/policy.hpp"

namespace inorder::decide {
namespace {

std::string too_far(std::int64_t ahead, const Turn& turn) {
  return "it is " + std::to_string(ahead) + " ahead of the next number, " +
         std::to_string(turn.next) + ", which is more than max_gap";
}

Ruling passing(Passes passes, Ruling&& ruling) {
  if (ruling.verdict == Verdict::applied) ruling.passes = passes;
  return ruling;
}

Ruling of_parked_run(Ruling&& ruling, const Turn& turn) {
  ruling.detail = "the sender has counted from the start again since event " +
                  std::to_string(turn.parked_from) + ": reset the key to let the new run go";
  // It is no number of the present run, so giving it up skips nothing.
  ruling.first.reset();
  ruling.place.clear();
  return with(std::move(ruling), Verdict::parked, Reason::conflict, turn.parked_from);
}

Ruling number_again(const Case& q, Ruling&& ruling, const Facts& facts) {
  const Numbers numbers = ruling.numbers();
  const bool in_part = numbers.first < facts.turn.next && numbers.last >= facts.turn.next &&
                       (!facts.watermark || numbers.last > facts.watermark->number());
  const Ordinal first_time = facts.rival ? facts.rival->ordinal : 0;
  // If that was pruned or erased, a redelivery would have been known by its id. So an event with a
  // new id has other content.
  const bool has_no_id = q.event.event->id.empty();
  const bool same = !facts.rival          ? has_no_id && !ruling.flags.may_conflict
                    : facts.rival->erased ? has_no_id
                                          : facts.rival->is_like(q.event);
  if (same && !in_part) return with(std::move(ruling), Verdict::stale, Reason::repeat, first_time);
  if (ruling.flags.may_conflict) {
    return in_part
               ? passing(Passes::in_turn, run(std::move(ruling), Effect::sequence, Reason::late))
               : run(std::move(ruling), Effect::history, Reason::late);
  }
  if (facts.turn.ran_earlier != 0)
    return with(std::move(ruling), Verdict::stale, Reason::repeat, facts.turn.ran_earlier);
  ruling.detail =
      (ruling.range_from ? "a number from " + std::to_string(numbers.first) + " to " : "number ") +
      std::to_string(numbers.last) + " has already run" +
      (facts.rival ? ", as event " + std::to_string(first_time) + "," : "") +
      " with other content" +
      (in_part ? "" : ": if the sender restarts, put its boot number in the key");
  return with(std::move(ruling), Verdict::parked, Reason::conflict, first_time);
}

Ruling number_ahead(const Case& q, Ruling&& ruling, const Facts& facts) {
  const bool was_waiting = q.before.reason == Reason::gap;
  const std::int64_t ahead = distance(ruling.numbers().first, facts.turn.next);
  // Once it is overdue it has no deadline: gaps are skipped for it until it has run.
  const bool overdue = q.policy.timeout && was_waiting && (facts.expired || ruling.flags.timed_out);
  ruling.flags.timed_out = overdue;
  if (overdue && ahead > q.policy.max_gap.value_or(default_max_gap)) {
    ruling.detail = too_far(ahead, facts.turn);
    return with(std::move(ruling), Verdict::parked, Reason::timeout);
  }
  return put_off(q, std::move(ruling), Verdict::waiting, Reason::gap,
                 overdue ? std::nullopt : q.policy.timeout);
}

Ruling by_snapshot(const Case& q, Ruling&& ruling, const Facts& facts) {
  if (const std::optional<StoredWatermark>& watermark = facts.watermark) {
    const std::int64_t number = ruling.numbers().last;
    if (number <= watermark->number()) {
      const bool same = facts.rival && facts.rival->is_like(q.event);
      return with(std::move(ruling), Verdict::stale, same ? Reason::repeat : Reason::older,
                  watermark->holder);
    }
    const std::int64_t ahead = distance(number, facts.turn.next);
    if (ahead > q.policy.max_gap.value_or(default_max_gap) && !ruling.flags.may_be_late) {
      ruling.detail = too_far(ahead, facts.turn);
      return with(std::move(ruling), Verdict::parked, Reason::timeout, watermark->holder);
    }
  }
  return passing(Passes::snapshot, run(std::move(ruling), Effect::sequence));
}

/// No time-out ends this wait: there is no number to go on from.
Ruling for_snapshot(const Case& q, Ruling&& ruling) {
  ruling.waits_for = q.claim.key;
  ruling.flags.lacks_snapshot = true;
  return with(std::move(ruling), Verdict::waiting, Reason::after);
}

Ruling from_old_run(Ruling&& ruling) {
  if (ruling.flags.may_be_late) return run(std::move(ruling), Effect::history, Reason::late);
  ruling.detail = of_old_run;
  return with(std::move(ruling), Verdict::parked, Reason::late);
}

}  // namespace

Numbers numbers_of(const Claim& claim) {
  const std::int64_t first = claim.version.front();
  return {first, claim.through.value_or(first)};
}

Ruling by_sequence(const Case& q, Ruling&& ruling, const Facts& facts) {
  using Fate = Turn::Fate;
  const Turn& turn = facts.turn;
  if (ruling.flags.of_old_run) return from_old_run(std::move(ruling));
  const bool in_parked_run =
      turn.parked_from != 0 && q.event.ordinal >= turn.parked_from && !ruling.flags.may_conflict;
  if (q.policy.snapshot) {
    return in_parked_run ? of_parked_run(std::move(ruling), turn)
                         : by_snapshot(q, std::move(ruling), facts);
  }
  if (q.policy.first_is_snapshot && !facts.watermark) return for_snapshot(q, std::move(ruling));

  const Numbers numbers = ruling.numbers();
  ruling.first = turn.first;
  ruling.place = place_of(numbers);
  ruling.starts_sequence = turn.is_first_seen;
  if (turn.fate == Fate::ran) return number_again(q, std::move(ruling), facts);
  if (turn.ran_earlier != 0)
    return with(std::move(ruling), Verdict::stale, Reason::repeat, turn.ran_earlier);
  if (in_parked_run) return of_parked_run(std::move(ruling), turn);
  if (turn.fate == Fate::missed) return passing(Passes::late, late(q, std::move(ruling), facts));
  if (turn.fate == Fate::covered) {
    assert(facts.watermark);
    return with(std::move(ruling), Verdict::stale, Reason::older, facts.watermark->holder);
  }
  if (numbers.first > turn.next) return number_ahead(q, std::move(ruling), facts);
  if (q.before.reason == Reason::gap) ruling.flags.timed_out = ruling.flags.released;
  if (numbers.empty()) return run(std::move(ruling), Effect::history);
  // If its handler fails, it holds the next number, wherever its range began.
  if (numbers.first < turn.next) ruling.place = place_of(Version(turn.next));
  return passing(Passes::in_turn, run(std::move(ruling), Effect::sequence));
}

std::int64_t unwrap(std::int64_t number, std::int64_t near, std::int64_t count) {
  const auto residue = [&](std::int64_t value) {
    return value % count + (value % count < 0 ? count : 0);
  };
  const std::int64_t ahead = residue(residue(number) - residue(near));
  return distance(near, ahead <= count / 2 ? -ahead : count - ahead);
}

}  // namespace inorder::decide
