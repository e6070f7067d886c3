#include "storage/journal.hpp"

#include <algorithm>

#include "db/runs.hpp"
#include "storage/codes.hpp"
#include "storage/columns.hpp"
#include "storage/key_list.hpp"

#define SELECT_STEP                                                                         \
  "SELECT step, ordinal, rule, verdict, reason, effect, key, version, previous, beaten_by," \
  " settled_at, deferred_at, lateness, attempts, needs, " DETAIL_TEXT                       \
  ", sorted, range_from FROM inorder_journal "

namespace inorder::storage {
namespace {

JournalEntry read_step(const db::Rows& row) {
  if (row.integer(8) >= row.integer(0)) damaged("a history does not lead back");
  return {.step = row.integer(0),
          .ordinal = row.integer(1),
          .rule = row.integer(2),
          .verdict = row.is_null(3) ? std::nullopt : std::optional(read_verdict(row, 3)),
          .reason = read_reason(row, 4),
          .effect = row.maybe<Effect>(5),
          .key = std::string(row.text(6)),
          .version = read_version(row, 7, 16),
          .previous = row.integer(8),
          .beaten_by = row.integer(9),
          .settled_at = row.get<Time>(10),
          .deferred_at = row.maybe<Time>(11),
          .lateness = row.maybe<Duration>(12),
          .attempts = row.integer(13),
          .needs = decode_keys(row.text(14)),
          .detail = std::string(row.text(15)),
          .range_from = row.maybe(17)};
}

void visit_all(db::Rows&& rows, Step after, const Journal::Visit& visit) {
  for (Rising steps(after); rows.next();) {
    steps.check(rows.integer(0));
    if (!visit(read_step(rows))) return;
  }
}

}  // namespace

void Journal::load() {
  expected_ = {};
  last_ =
      std::max(db_.number("SELECT max(step) FROM inorder_journal").value_or(0), state_.step_floor);
}

Step Journal::append(const JournalEntry& s) {
  const std::string needs = encode_keys(s.needs);
  // SQLite appends faster if it chooses the number, which is right unless the last was removed.
  const Parameter number = last_ > state_.step_floor ? Parameter() : last_ + 1;
  const VersionColumns version(s.version);
  buffer_.add(number, s.ordinal, s.rule, s.verdict, s.reason, s.effect, or_null(s.key),
              version.shown, or_null(s.previous), or_null(s.beaten_by), s.settled_at, s.deferred_at,
              or_null(s.lateness), s.attempts, needs.empty() ? Parameter() : Blob{needs},
              details_.put(s.ordinal, s.detail), version.sorted, s.range_from,
              expected_ == std::pair(s.ordinal, last_ + 1) ? Parameter() : 1);
  index.appended(++last_, s);
  return last_;
}

void Journal::rewind(Step step) {
  last_ = step;
  index.rewind(step);
}

std::optional<JournalEntry> Journal::find(Step step) {
  if (step > last_ - buffer_.unwritten()) buffer_.write();
  db::Rows row = db_.query_written(SELECT_STEP "WHERE step = ?", step);
  return row.next() ? std::optional(read_step(row)) : std::nullopt;
}

JournalEntry Journal::at(Step step) {
  if (std::optional<JournalEntry> found = find(step)) return std::move(*found);
  damaged("step " + std::to_string(step) + " is missing");
}

std::optional<JournalEntry> Journal::move_before(Step step) {
  db::Rows row =
      db_.query(SELECT_STEP "WHERE step < ? AND effect BETWEEN ? AND ? ORDER BY step DESC", step,
                Effect::once, Effect::advanced);
  return row.next() ? std::optional(read_step(row)) : std::nullopt;
}

std::vector<JournalEntry> Journal::of_events(Ordinal first, Ordinal last) {
  db::Rows rows = db_.query(
      SELECT_STEP
      "JOIN (SELECT ordinal AS event, first_step FROM inorder_log WHERE ordinal BETWEEN ?1 AND ?2)"
      " ON step = +first_step WHERE +ordinal = +event AND is_listed IS NULL UNION ALL " SELECT_STEP
      "WHERE ordinal BETWEEN ?1 AND ?2 AND is_listed",
      first, last);
  std::vector<JournalEntry> found;
  while (rows.next()) found.push_back(read_step(rows));
  const auto place = [](const JournalEntry& entry) { return std::pair(entry.ordinal, entry.step); };
  if (!std::ranges::is_sorted(found, {}, place)) std::ranges::sort(found, {}, place);
  return found;
}

void Journal::each(Step after, const Visit& visit) {
  visit_all(db_.query(SELECT_STEP "WHERE step > ? ORDER BY step", after), after, visit);
}

void Journal::each_applied(Step after, std::optional<RuleId> rule, const Visit& visit) {
  visit_all(db_.query(SELECT_STEP "WHERE step > ? AND verdict =" VERDICT_APPLIED
                                  "AND rule = coalesce(?, rule) ORDER BY step",
                      after, rule),
            after, visit);
}

void Journal::each_mentioning(const KeyRange& keys, const Visit& visit) {
  const auto has = [&](const std::string& key) { return !key.empty() && keys.has(key); };
  const auto sift = [&](const JournalEntry& entry) {
    return (!has(entry.key) && std::ranges::none_of(entry.needs, has)) || visit(entry);
  };
  if (!keys.is_one()) {
    return visit_all(
        db_.query(SELECT_STEP "WHERE key >= ? AND key < ? OR instr(needs, ?) ORDER BY step",
                  keys.low, keys.high, Blob{keys.low}),
        0, sift);
  }
  for (const Step step : index.candidates(keys.low)) {
    if (const std::optional<JournalEntry> entry = find(step); entry && !sift(*entry)) return;
  }
}

std::vector<Step> Journal::steps_under(std::string_view key) {
  std::vector<Step> steps = index.candidates(key);
  std::erase_if(steps, [&](Step step) {
    return !db_.number("SELECT 1 FROM inorder_journal WHERE step = ? AND key = ?", step, key);
  });
  return steps;
}

std::vector<JournalEntry> Journal::newest_ties(std::size_t limit) {
  std::vector<JournalEntry> ties;
  if (limit == 0) return ties;
  const std::vector<Step> steps = index.candidates(JournalIndex::ties);
  for (auto step = steps.rbegin(); step != steps.rend() && ties.size() < limit; ++step) {
    std::optional<JournalEntry> entry = find(*step);
    if (entry && entry->reason == Reason::tie) ties.push_back(std::move(*entry));
  }
  std::ranges::reverse(ties);
  return ties;
}

void Journal::each_effect(
    Step after, const std::function<void(std::string_view, const StoredWatermark&)>& visit) {
  db::Rows rows = db_.query(
      "SELECT key, version, sorted, ordinal, rule, effect, step FROM inorder_journal"
      " WHERE step > ? AND effect NOT NULL ORDER BY step",
      after);
  while (rows.next()) visit(rows.text(0), read_watermark(rows, 1));
}

std::vector<Ordinal> Journal::clear_history(std::string_view key, Step head) {
  std::vector<Ordinal> events;
  const auto clear = [&](Step step) {
    db::Rows row = db_.query(
        "SELECT ordinal, previous FROM inorder_journal WHERE step = ? AND effect NOT NULL AND key "
        "= ?",
        step, key);
    if (!row.next()) return std::optional<Step>();
    events.push_back(row.integer(0));
    const Step previous = row.integer(1);
    db_.run("UPDATE inorder_journal SET effect = NULL, previous = NULL WHERE step = ?", step);
    return std::optional(previous);
  };
  for (std::optional<Step> previous; head != 0 && (previous = clear(head));) head = *previous;
  // Pruning has cut the chain, and may have left earlier steps.
  if (head != 0) std::ranges::for_each(index.candidates(key, head), clear);
  return events;
}

void Journal::clear_needs(Step step) {
  db_.run("UPDATE inorder_journal SET needs = NULL WHERE step = ?", step);
}

void Journal::clear_details(Ordinal ordinal) {
  db_.run(
      "UPDATE inorder_journal SET detail = NULL WHERE step IN"
      " (SELECT step FROM inorder_event_steps WHERE ordinal = ? AND detail NOT NULL)",
      ordinal);
}

void Journal::remove(std::span<const JournalEntry> entries) {
  std::vector<Step> steps;
  for (const JournalEntry& entry : entries) {
    index.removing(entry);
    steps.push_back(entry.step);
    state_.step_floor = last_;
  }
  std::ranges::sort(steps);
  db::each_run(steps, [&](Step first, Step last) {
    db_.run("DELETE FROM inorder_journal WHERE step BETWEEN ? AND ?", first, last);
  });
}

std::int64_t Journal::remove_advances(Time before, Step through, std::size_t limit) {
  std::vector<JournalEntry> old;
  visit_all(
      db_.query(SELECT_STEP
                "WHERE ordinal = 0 AND is_listed AND step <= ? AND (rule = 0 OR effect IS NULL)"
                " ORDER BY step LIMIT ?",
                through, as_limit(limit)),
      0, [&](const JournalEntry& entry) {
        if (entry.settled_at < before) old.push_back(entry);
        return true;
      });
  remove(old);
  return std::ssize(old);
}

}  // namespace inorder::storage
