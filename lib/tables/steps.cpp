#include "tables/steps.hpp"

#include <algorithm>
#include <charconv>

#include "tables/columns.hpp"

#define SELECT_STEP                                                                         \
  "SELECT step, ordinal, rule, verdict, reason, effect, key, version, previous, beaten_by," \
  " settled_at, deferred_at, lateness, attempts, needs, detail FROM inorder_steps "

namespace inorder::tables {
namespace {

std::string encode_needs(const std::vector<std::string>& needs) {
  std::string blob;
  for (const std::string& key : needs) (blob += std::to_string(key.size()) + ':') += key;
  return blob;
}

std::vector<std::string> decode_needs(std::string_view blob) {
  std::vector<std::string> needs;
  while (!blob.empty()) {
    std::size_t size = 0;
    const char* colon = std::from_chars(blob.data(), blob.data() + blob.size(), size).ptr;
    blob.remove_prefix(static_cast<std::size_t>(colon - blob.data()));
    if (!blob.starts_with(':') || size >= blob.size()) {
      damaged("a list of prerequisites cannot be read");
    }
    needs.emplace_back(blob.substr(1, size));
    blob.remove_prefix(1 + size);
  }
  return needs;
}

Settled read_step(const db::Rows& row) {
  if (row.integer(8) >= row.integer(0)) damaged("a history does not lead back");
  return {.step = row.integer(0),
          .ordinal = row.integer(1),
          .rule = row.integer(2),
          .verdict = row.is_null(3) ? std::nullopt : std::optional(read_verdict(row, 3)),
          .reason = read_reason(row, 4),
          .effect = row.maybe<Effect>(5),
          .key = std::string(row.text(6)),
          .version = read_version(row, 7),
          .previous = row.integer(8),
          .beaten_by = row.integer(9),
          .settled_at = row.get<Time>(10),
          .deferred_at = row.maybe<Time>(11),
          .lateness = row.maybe<Duration>(12),
          .attempts = row.integer(13),
          .needs = decode_needs(row.text(14)),
          .detail = std::string(row.text(15))};
}

void visit_all(db::Rows&& rows, Step after, const Steps::Visit& visit) {
  for (Rising steps(after); rows.next();) {
    steps.check(rows.integer(0));
    if (!visit(read_step(rows))) return;
  }
}

}  // namespace

void Steps::load() {
  last_ =
      std::max(db_.number("SELECT max(step) FROM inorder_steps").value_or(0), state_.step_floor);
}

Step Steps::append(const Settled& s) {
  const std::string needs = encode_needs(s.needs);
  // SQLite appends faster if it chooses the number, which is right unless the last was removed.
  const Parameter number = last_ > state_.step_floor ? Parameter() : last_ + 1;
  db_.run(
      "INSERT OR FAIL INTO inorder_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      number, s.ordinal, s.rule, s.verdict, s.reason, s.effect, or_null(s.key),
      VersionColumn(s.version), or_null(s.previous), or_null(s.beaten_by), s.settled_at,
      s.deferred_at, or_null(s.lateness), s.attempts, needs.empty() ? Parameter() : Blob{needs},
      or_null(s.detail));
  return ++last_;
}

std::optional<Settled> Steps::find(Step step) {
  db::Rows row = db_.query(SELECT_STEP "WHERE step = ?", step);
  return row.next() ? std::optional(read_step(row)) : std::nullopt;
}

Settled Steps::at(Step step) {
  if (std::optional<Settled> found = find(step)) return std::move(*found);
  damaged("step " + std::to_string(step) + " is missing");
}

std::vector<Settled> Steps::of_event(Ordinal ordinal) {
  db::Rows rows = db_.query(SELECT_STEP "WHERE ordinal = ? ORDER BY step", ordinal);
  std::vector<Settled> found;
  while (rows.next()) found.push_back(read_step(rows));
  return found;
}

void Steps::each(Step after, const Visit& visit) {
  visit_all(db_.query(SELECT_STEP "WHERE step > ? ORDER BY step", after), after, visit);
}

void Steps::each_applied(Step after, std::optional<RuleId> rule, const Visit& visit) {
  visit_all(db_.query(SELECT_STEP
                      "WHERE step > ? AND verdict = 0 AND rule = coalesce(?, rule) ORDER BY step",
                      after, rule),
            after, visit);
}

void Steps::each_near(Step after, const KeyRange& keys, const Visit& visit) {
  visit_all(db_.query(SELECT_STEP
                      "WHERE step > ? AND (key >= ? AND key < ? OR instr(needs, ?)) ORDER BY step",
                      after, keys.low, keys.high, Blob{keys.low}),
            after, visit);
}

void Steps::each_effect(Step after,
                        const std::function<void(std::string_view, const Mark&)>& visit) {
  db::Rows rows = db_.query(
      "SELECT key, version, ordinal, rule, effect, step FROM inorder_steps"
      " WHERE step > ? AND effect NOT NULL ORDER BY step",
      after);
  while (rows.next()) visit(rows.text(0), read_mark(rows, 1));
}

std::vector<Step> Steps::beaten_by(Ordinal holder) {
  db::Rows rows = db_.query(
      "SELECT step FROM inorder_steps WHERE coalesce(beaten_by, 0) = ? AND verdict = 1", holder);
  std::vector<Step> found;
  while (rows.next()) found.push_back(rows.integer(0));
  return found;
}

void Steps::clear_effects(std::string_view key) {
  db_.run(
      "UPDATE inorder_steps SET effect = NULL, previous = NULL WHERE effect NOT NULL AND key = ?",
      key);
}

void Steps::clear_details(Ordinal ordinal) {
  db_.run("UPDATE inorder_steps SET detail = NULL WHERE ordinal = ? AND detail NOT NULL", ordinal);
}

void Steps::raise_floor() {
  if (state_.step_floor == last_) return;
  state_.step_floor = last_;
  state_.save();
}

void Steps::remove(Step step) {
  raise_floor();
  db_.run("DELETE FROM inorder_steps WHERE step = ?", step);
}

std::int64_t Steps::remove_advances(Time before, Step through, std::size_t limit) {
  const std::int64_t removed = db_.run(
      "DELETE FROM inorder_steps WHERE settled_at < ? AND step IN"
      " (SELECT step FROM inorder_steps WHERE ordinal = 0 AND step <= ? ORDER BY step LIMIT ?)",
      before, through, as_limit(limit));
  if (removed != 0) raise_floor();
  return removed;
}

}  // namespace inorder::tables
