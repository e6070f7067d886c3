#include <algorithm>
#include <deque>
#include <set>

#include "inorder/reader.hpp"
#include "inspect/gaps.hpp"
#include "inspect/records.hpp"
#include "inspect/waits.hpp"
#include "tables/survey.hpp"

namespace inorder {
namespace {

using tables::Survey;
using tables::Tables;

constexpr std::size_t actions_of_an_event = 50;

/// Counts pending verdicts that come in any order, and keeps the oldest.
class Oldest {
 public:
  explicit Oldest(std::size_t limit) : limit_(limit) {}

  void operator()(const tables::HeldRef& ref) {
    ++count_;
    const std::pair link{ref.ordinal, ref.rule};
    if (kept_.size() == limit_ && (kept_.empty() || link > *kept_.rbegin())) return;
    kept_.insert(link);
    if (kept_.size() > limit_) kept_.erase(std::prev(kept_.end()));
  }

  [[nodiscard]] std::int64_t count() const { return count_; }

  std::vector<Held> load(Tables& tables) const {
    std::vector<Held> found;
    found.reserve(kept_.size());
    for (const auto& [ordinal, rule] : kept_) found.push_back(tables.held.at(ordinal, rule));
    return found;
  }

 private:
  std::size_t limit_;
  std::int64_t count_ = 0;
  std::set<std::pair<Ordinal, RuleId>> kept_;
};

template <class T>
void keep_newest(std::deque<T>& newest, T item, std::size_t limit) {
  newest.push_back(std::move(item));
  if (newest.size() > limit) newest.pop_front();
}

bool is_on_key(const Action& action, std::string_view key) {
  const bool by_prefix = action.name == "erase" && action.detail.ends_with("by prefix");
  return !action.key.empty() && (by_prefix ? key.starts_with(action.key) : key == action.key);
}

/// An action that names no event is taken to concern those that were pending when it was taken.
bool concerns(const Action& action, const Record& record) {
  if (!action.rule.empty() && action.rule != record.rule) return false;
  if (action.ordinal == record.ordinal) return action.ordinal != 0;
  if (action.name == "erase")
    return action.at >= record.received_at && is_on_key(action, record.key);
  if (!record.deferred_at || action.at < *record.deferred_at) return false;
  if (record.settled_at && action.at > *record.settled_at) return false;
  if (!action.key.empty()) return is_on_key(action, record.key);
  if (action.ordinal != 0) return false;
  return action.name == "discard" ? record.verdict == Verdict::discarded
                                  : action.name == "retry" && record.verdict != Verdict::waiting;
}

std::vector<Action> actions_on(Tables& tables, std::string_view key,
                               const std::vector<Record>& records, std::size_t limit) {
  std::deque<Action> newest;
  Survey(tables.db).each_action([&](Action&& action) {
    const auto concerned = [&](const Record& record) { return concerns(action, record); };
    if (is_on_key(action, key) || std::ranges::any_of(records, concerned)) {
      keep_newest(newest, std::move(action), limit);
    }
  });
  return {newest.begin(), newest.end()};
}

/// Lists the newest settled verdicts and the oldest pending ones, and returns those.
std::vector<Held> list_verdicts(Tables& tables, std::string_view key, std::size_t limit,
                                Explanation& told) {
  Survey survey(tables.db);
  std::deque<Step> steps;
  survey.each_step_under(key, [&](Step step) {
    ++told.verdict_count;
    keep_newest(steps, step, limit);
  });
  Oldest oldest(limit - std::min(steps.size(), limit / 2));
  survey.each_held_under(key, std::ref(oldest));
  told.verdict_count += oldest.count();
  std::vector<Held> pending = oldest.load(tables);

  while (steps.size() + pending.size() > limit) steps.pop_front();
  for (const Step number : steps) {
    const Settled step = tables.steps.at(number);
    Record& record = told.verdicts.emplace_back(inspect::record_of(tables, step));
    if (!step.verdict) record.detail = "set with advance";
  }
  for (const Held& held : pending) told.verdicts.push_back(inspect::record_of(tables, held));
  return pending;
}

}  // namespace

Explanation Reader::explain(std::string_view key, std::size_t limit) {
  Tables& tables = *tables_;
  Explanation told{.watermark = watermark(key)};
  std::vector<Held> pending = list_verdicts(tables, key, limit, told);

  Oldest lacking(limit);
  Survey(tables.db).each_lacking(key, std::ref(lacking));
  told.waiter_count = lacking.count();
  for (Held& held : lacking.load(tables)) {
    told.waiters.push_back(inspect::record_of(tables, held));
    held.waits_for = key;  // Of all that it lacks, this is the one that was asked about.
    held.flags.lists_needs = false;
    pending.push_back(std::move(held));
  }

  inspect::GapList gaps{limit};
  gaps.add_missing(tables, key);
  gaps.add_skipped(tables, KeyRange::only(key));
  told.gaps = std::move(gaps.gaps);
  told.gap_count = gaps.count;
  told.actions = actions_on(tables, key, told.verdicts, limit);
  if (!told.watermark && told.verdict_count + told.waiter_count + told.gap_count == 0 &&
      told.actions.empty()) {
    throw Exception(Code::not_found,
                    "no event has the key " + in_quotes(key) + ", and none waits for it");
  }

  // The others mostly lack the same thing.
  const auto first = std::ranges::find(pending, Verdict::waiting, &Held::verdict);
  if (first != pending.end()) told.waits = inspect::follow_waits(tables, {*first});
  return told;
}

Explanation Reader::explain(Ordinal ordinal) {
  Tables& tables = *tables_;
  Explanation told{.event = event_at(ordinal)};
  if (!told.event) {
    const bool was_given = ordinal >= 1 && ordinal <= tables.log.last();
    throw Exception(Code::not_found, "event " + std::to_string(ordinal) +
                                         (was_given && tables.state.pruned > 0
                                              ? " was pruned"
                                              : " is not in the log, which ends at " +
                                                    std::to_string(tables.log.last())));
  }
  told.verdicts = inspect::records_of(tables, ordinal);
  told.verdict_count = std::ssize(told.verdicts);
  told.actions = actions_on(tables, "", told.verdicts, actions_of_an_event);
  std::vector<Held> waiting = tables.held.of_event(ordinal);
  std::erase_if(waiting, [](const Held& held) { return held.verdict != Verdict::waiting; });
  told.waits = inspect::follow_waits(tables, waiting);
  return told;
}

}  // namespace inorder
