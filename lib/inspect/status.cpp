#include <algorithm>
#include <deque>
#include <map>

#include "inorder/reader.hpp"
#include "inspect/gaps.hpp"
#include "inspect/records.hpp"
#include "tables/survey.hpp"

namespace inorder {
namespace {

using namespace std::chrono_literals;

/// Each stalled sequence costs a few look-ups, so this bounds the time that they take.
constexpr int most_stalled = 10'000;

std::vector<Bar> empty_bars() {
  return {{1ns}, {10ms}, {100ms}, {1s}, {10s}, {1min}, {10min}, {1h}, {24h}, {Duration::max()}};
}

void add_to(std::vector<Bar>& bars, const std::optional<Duration>& span) {
  if (!span) return;
  ++std::find_if(bars.begin(), bars.end() - 1, [&](const Bar& bar) {
      return *span < bar.below;
    })->count;
}

/// One pass over the settled verdicts and one over the pending.
void take_census(tables::Tables& tables, Time now, std::size_t limit, Status& status) {
  std::map<RuleId, Counts> by_rule;
  for (const auto& [id, rule] : tables.rules.all()) by_rule[id];
  const auto count = [&](const tables::Glance& seen) {
    ++by_rule[seen.rule][seen.verdict];
    ++status.verdicts[seen.verdict];
    add_to(status.lateness, seen.lateness);
  };

  tables::Survey survey(tables.db);
  std::deque<Step> ties;
  survey.each_settled([&](const tables::Glance& seen) {
    count(seen);
    add_to(status.waits, seen.waited);
    if (seen.reason != Reason::tie) return;
    ++status.tie_count;
    ties.push_back(seen.number);
    if (ties.size() > limit) ties.pop_front();
  });
  survey.each_pending(now, [&](const tables::Glance& seen) {
    count(seen);
    if (seen.due) ++status.due;
    std::vector<Record>& list =
        seen.verdict == Verdict::parked ? status.parked : status.oldest_waits;
    if (list.size() == limit) return;
    list.push_back(inspect::record_of(tables, tables.held.at(seen.number, seen.rule)));
  });

  for (const Step step : ties) {
    status.ties.push_back(inspect::record_of(tables, tables.steps.at(step)));
  }
  for (const auto& [id, counts] : by_rule) {
    const tables::StoredRule& rule = tables.rules.at(id);
    status.rules.push_back({rule.name, counts, id != whole_event && !rule.current});
  }
}

void find_gaps(tables::Tables& tables, std::size_t limit, Status& status) {
  inspect::GapList list{limit};
  tables::Survey survey(tables.db);
  std::optional<std::string> key = survey.next_stalled("");
  for (int stalled = 0; key && stalled < most_stalled; ++stalled, key = survey.next_stalled(*key)) {
    list.add_missing(tables, *key);
  }
  list.add_skipped(tables, KeyRange::starting(""));
  status.gaps = std::move(list.gaps);
  status.gap_count = list.count;
  status.more_gaps = key.has_value();
}

}  // namespace

Status Reader::status(Time now, std::size_t limit) {
  tables::Tables& tables = *tables_;
  Status status{.format = tables.schema.format(),
                .events = tables.log.last() - tables.state.pruned,
                .last_ordinal = tables.log.last(),
                .last_step = tables.steps.last(),
                .lateness = empty_bars(),
                .waits = empty_bars(),
                .readers = tables::Survey(tables.db).readers(),
                .erasure_pending = tables.state.erasures > 0};
  take_census(tables, now, limit, status);
  find_gaps(tables, limit, status);
  return status;
}

}  // namespace inorder
