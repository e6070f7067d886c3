#include "engine/gaps.hpp"

#include <algorithm>
#include <array>
#include <cassert>

#include "engine/wake.hpp"
#include "model/time.hpp"
#include "model/version.hpp"
#include "storage/survey.hpp"

namespace inorder::engine {
namespace {

/// An event pending for one of these reasons still holds its numbers.
constexpr std::array live_reasons{Reason::gap, Reason::retry, Reason::after};

std::string place_at(std::int64_t number) { return decide::place_of(Version(number)); }

/// Each run of these numbers that no skipped range holds. False if `visit` said to stop.
bool each_unskipped(storage::Storage& storage, std::string_view key, Numbers numbers,
                    const std::function<bool(Numbers)>& visit) {
  while (!numbers.empty()) {
    const std::optional<SkippedRange> range = storage.sequences.range_from(key, numbers.first);
    if (!range || range->first > numbers.last) return visit(numbers);
    if (range->first > numbers.first && !visit({numbers.first, range->first - 1})) return false;
    if (range->last >= numbers.last) break;
    numbers.first = range->last + 1;
  }
  return true;
}

void skip(Engine& engine, std::string_view key, Numbers numbers) {
  // Some may have been discarded, or have run late, ahead of their turn.
  each_unskipped(engine.storage, key, numbers, [&](Numbers lacking) {
    engine.storage.sequences.add_range(key, {lacking.first, lacking.last}, engine.now);
    return true;
  });
}

/// Not at once: a gap might be skipped for an event that the same call is about to give up.
void follow_later(Engine& engine, const std::string& key) {
  std::vector<std::string>& keys = engine.sequences_to_follow;
  if (keys.empty() || keys.back() != key) keys.push_back(key);
}

std::optional<std::int64_t> least_live_number(Engine& engine, std::string_view key,
                                              std::int64_t from) {
  std::optional<std::int64_t> least;
  for (const Reason reason : live_reasons) {
    const auto number = engine.storage.pending.least_number(key, reason, place_at(from));
    if (number && (!least || number < least)) least = number;
  }
  return least ? std::max(least, std::optional(from)) : least;
}

std::optional<std::int64_t> awaited_by(storage::Storage& storage, std::string_view key,
                                       const std::optional<storage::GapWaiter>& waiter) {
  if (!waiter) return std::nullopt;
  const std::optional<StoredWatermark> watermark = storage.watermarks.find(key);
  if (watermark && !number_in(watermark->version)) return std::nullopt;
  return next_number(storage, key, watermark, waiter->first);
}

/// Wakes the first of ours that waits at or below a number, since deciding it leads here again,
/// and all of other processes' before it. True if there was one of ours.
bool wake_turn(Engine& engine, std::string_view key, const storage::GapWaiter& lowest,
               std::int64_t number, Cause cause) {
  if (lowest.number > number) return false;
  if (engine.rules.serves(lowest.ref.rule)) {
    wake(engine, lowest.ref, cause);
    return true;
  }
  std::vector<storage::PendingRef> turns;
  engine.storage.pending.each_placed(key, Reason::gap, place_at(number),
                                     [&](const storage::PendingRef& ref) {
                                       turns.push_back(ref);
                                       return !engine.rules.serves(ref.rule);
                                     });
  for (const storage::PendingRef& ref : turns) wake(engine, ref, cause);
  return !turns.empty() && engine.rules.serves(turns.back().rule);
}

}  // namespace

std::int64_t next_number(storage::Storage& storage, std::string_view key,
                         const std::optional<StoredWatermark>& watermark, std::int64_t first) {
  std::int64_t next = watermark ? successor(watermark->number()) : first;
  while (next != INT64_MAX) {
    const std::optional<SkippedRange> range = storage.sequences.range_from(key, next);
    if (!range || range->first > next) break;
    next = successor(range->last);
  }
  return next;
}

std::optional<std::int64_t> awaited_number(storage::Storage& storage, std::string_view key) {
  return awaited_by(storage, key, storage.pending.lowest_waiter(key));
}

void each_missing(storage::Storage& storage, std::string_view key,
                  const std::function<bool(Numbers)>& visit) {
  const std::optional<std::int64_t> start = awaited_number(storage, key);
  if (!start) return;
  std::int64_t next = *start;
  storage::Survey(storage.db).each_number(key, next, [&](Numbers pending) {
    if (next < pending.first && !each_unskipped(storage, key, {next, pending.first - 1}, visit))
      return false;
    next = std::max(next, successor(pending.last));
    return true;
  });
}

bool is_live(storage::Storage& storage, std::string_view key, Numbers numbers) {
  return std::ranges::any_of(live_reasons, [&](Reason reason) {
    return storage.pending.has_place(key, reason, decide::place_of(numbers));
  });
}

std::optional<Gap> lowest_gap(Engine& engine, std::string_view key) {
  const std::optional<std::int64_t> next = awaited_number(engine.storage, key);
  const std::optional<std::int64_t> live =
      next ? least_live_number(engine, key, *next) : std::nullopt;
  if (!live || live == next) return std::nullopt;
  return Gap{std::string(key), *next, *live - 1, true};
}

void skip_gap(Engine& engine, const Gap& gap) {
  assert(gap.first <= gap.last);
  skip(engine, gap.key, {gap.first, gap.last});
  follow_later(engine, gap.key);
}

void give_up_numbers(Engine& engine, const Pending& pending) {
  if (!pending.has_number()) return;
  Numbers numbers = pending.numbers();
  const std::optional<StoredWatermark> watermark = engine.storage.watermarks.find(pending.key);
  const std::optional<std::int64_t> reached =
      watermark ? number_in(watermark->version) : std::nullopt;
  if (numbers.last != INT64_MAX &&
      (watermark ? reached && numbers.last > reached : numbers.last >= *pending.first)) {
    const std::int64_t open_from = reached ? *reached + 1 : *pending.first;
    // The rest of a range that overlaps what has run may yet come in another.
    const bool overlaps = numbers.first < open_from && pending.reason == Reason::conflict;
    numbers.first = std::max(numbers.first, open_from);
    if (const auto live = least_live_number(engine, pending.key, numbers.first))
      numbers.last = std::min(numbers.last, distance(*live, 1));
    if (!overlaps) skip(engine, pending.key, numbers);
  }
  follow_later(engine, pending.key);
}

void follow_sequence(Engine& engine, std::string_view key) {
  assert(engine.run == nullptr);
  const std::optional<storage::GapWaiter> lowest = engine.storage.pending.lowest_waiter(key);
  for (Cause cause = Cause::woken;; cause = Cause::released) {
    const std::optional<std::int64_t> next = awaited_by(engine.storage, key, lowest);
    if (!next || wake_turn(engine, key, *lowest, *next, cause)) return;
    if (!engine.storage.pending.has_overdue(key, place_at(*next))) return;
    const std::optional<Gap> gap = lowest_gap(engine, key);
    if (!gap) return;
    skip(engine, key, {gap->first, gap->last});
  }
}

}  // namespace inorder::engine
