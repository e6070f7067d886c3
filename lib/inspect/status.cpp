#include <algorithm>
#include <map>

#include "engine/context.hpp"
#include "engine/restart.hpp"
#include "engine/wild_times.hpp"
#include "inorder/reader.hpp"
#include "inspect/gaps.hpp"
#include "inspect/records.hpp"
#include "model/time.hpp"
#include "storage/survey.hpp"

namespace inorder {
namespace {

using storage::Tally;

/// Each stalled sequence costs a few look-ups, so this bounds the time that they take.
constexpr int most_stalled = 10'000;

std::vector<Bar> histogram(const Tally& tally, Tally::Kind kind) {
  std::vector<Bar> bars;
  bars.reserve(Tally::bars.size());
  for (const Duration below : Tally::bars)
    bars.push_back({below, tally.at(kind, static_cast<int>(bars.size()))});
  return bars;
}

/// The settled verdicts are counted already. The pending ones take one pass.
void take_census(storage::Storage& storage, Time now, std::size_t limit, Status& status) {
  Tally tally = storage.journal.index.tally();
  storage::Survey(storage.db).each_pending(now, [&](const storage::Glance& seen) {
    tally.add(seen.rule, seen.verdict, seen.lateness, 1);
    if (seen.due) ++status.due;
    std::vector<Record>& list =
        seen.verdict == Verdict::parked ? status.parked : status.oldest_waits;
    if (list.size() == limit) return;
    list.push_back(inspect::record_of(storage, storage.pending.at(seen.ordinal, seen.rule)));
  });
  status.lateness = histogram(tally, Tally::lateness);
  status.waits = histogram(tally, Tally::wait);
  status.tie_count = tally.at(Tally::tie, 0);
  if (status.tie_count != 0) {
    for (const JournalEntry& tie : storage.journal.newest_ties(limit))
      status.ties.push_back(inspect::record_of(storage, tie));
  }
  std::map<RuleId, Counts> by_rule;
  for (const auto& [id, rule] : storage.rules.all()) by_rule[id];
  for (const auto& [what, count] : tally.counts) {
    if (what.first < 0 || count == 0) continue;
    const Verdict verdict = all_verdicts.at(static_cast<std::size_t>(what.second));
    by_rule[what.first][verdict] += count;
    status.verdicts[verdict] += count;
  }
  for (const auto& [id, counts] : by_rule) {
    const storage::StoredRule& rule = storage.rules.at(id);
    status.rules.push_back({rule.name, counts, id != whole_event && !rule.current});
  }
}

void find_gaps(storage::Storage& storage, std::size_t limit, Status& status) {
  inspect::GapList list{limit};
  storage::Survey survey(storage.db);
  std::optional<std::string> key = survey.next_stalled("");
  for (int stalled = 0; key && stalled < most_stalled; ++stalled, key = survey.next_stalled(*key)) {
    list.add_missing(storage, *key);
  }
  list.add_skipped(storage, KeyRange::starting(""));
  status.gaps = std::move(list.gaps);
  status.gap_count = list.count;
  status.more_gaps = key.has_value();
}

void find_restarts(storage::Storage& storage, std::size_t limit, Status& status) {
  for (const std::string& key : storage.sequences.keys_in_doubt()) {
    std::optional<Restart> restart = engine::find_restart(storage, key);
    if (!restart) continue;
    ++status.restart_count;
    if (status.restarts.size() < limit) status.restarts.push_back(std::move(*restart));
  }
}

void find_keys_ahead(storage::Storage& storage, Time now, std::size_t limit, Status& status) {
  const Time usual = later_by(now, engine::usual_skew);
  if (now < clock_is_set_from || storage.state.times_through <= nanoseconds(usual)) return;
  storage::Survey(storage.db).each_key_dated_after(usual, [&](std::string_view key) {
    const std::optional<StoredWatermark> watermark = storage.watermarks.find(key);
    if (!watermark || watermark->kind != Effect::latest) return;
    const Time time = time_in(watermark->version);
    if (time <= usual) return;
    ++status.ahead_count;
    status.ahead.insert(
        std::ranges::upper_bound(status.ahead, time, std::greater(), &KeyAhead::time),
        {std::string(key), time, watermark->holder});
    if (status.ahead.size() > limit) status.ahead.pop_back();
  });
}

}  // namespace

Status Reader::status(Time now, std::size_t limit) {
  storage::Storage& storage = context_.storage;
  Status status{.format = storage.schema.format(),
                .events = storage.log.last() - storage.state.pruned,
                .pruned = storage.state.pruned - storage.state.dropped,
                .forgotten = storage.state.dropped,
                .last_ordinal = storage.log.last(),
                .last_step = storage.journal.last(),

                .readers = storage::Survey(storage.db).readers(),
                .erasure_pending = storage.state.is_erasing()};
  take_census(storage, now, limit, status);
  find_gaps(storage, limit, status);
  find_restarts(storage, limit, status);
  find_keys_ahead(storage, now, limit, status);
  return status;
}

}  // namespace inorder
