#include "tables/held.hpp"

#include <array>

#include "model/time.hpp"
#include "tables/columns.hpp"

// A bound reason is written `+?`. Otherwise SQLite holds its value against the partial indexes, and
// so prepares the statement again each time that it is bound.

#define SELECT_HELD                                                                          \
  "SELECT ordinal, rule, verdict, reason, key, version, place, first, waits_for, need,"      \
  " beaten_by, deferred_at, started_at, deadline, due_at, lateness, attempts, flags, detail" \
  " FROM inorder_held "
#define SELECT_REF "SELECT ordinal, rule, reason FROM inorder_held "
#define INTO_HELD \
  " INTO inorder_held VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

namespace inorder::tables {
namespace {

constexpr Time woken_at = Time::min();

/// From the lowest bit up.
constexpr std::array flag_bits{&Flags::timed_out,  &Flags::may_be_late, &Flags::may_conflict,
                               &Flags::released,   &Flags::lists_needs, &Flags::asked_to_wait,
                               &Flags::lacked_need};

std::int64_t pack(const Flags& flags) {
  std::int64_t bits = 0;
  for (std::size_t bit = 0; bit < flag_bits.size(); ++bit) {
    if (flags.*flag_bits[bit]) bits |= std::int64_t{1} << bit;
  }
  return bits;
}

Held read_held(const db::Rows& row) {
  Held held;
  held.ordinal = row.integer(0);
  held.rule = row.integer(1);
  held.verdict = read_verdict(row, 2);
  held.reason = read_reason(row, 3);
  held.key = row.text(4);
  held.version = read_version(row, 5);
  held.place = row.text(6);
  held.first = row.maybe(7);
  held.waits_for = row.text(8);
  held.need = row.integer(9);
  held.beaten_by = row.integer(10);
  held.deferred_at = row.get<Time>(11);
  held.started_at = row.maybe<Time>(12);
  held.deadline = row.maybe<Time>(13);
  held.woken = row.maybe<Time>(14) == woken_at;
  held.lateness = row.maybe<Duration>(15);
  held.attempts = row.integer(16);
  const std::int64_t bits = row.integer(17);
  for (std::size_t bit = 0; bit < flag_bits.size(); ++bit) {
    held.flags.*flag_bits[bit] = ((bits >> bit) & 1) != 0;
  }
  held.detail = row.text(18);
  return held;
}

void visit_all(db::Rows&& rows, const HeldTable::Visit& visit) {
  while (rows.next()) visit(read_ref(rows));
}

/// Waits that began before this have to start again.
Time least_start(Time now) { return now >= clock_is_set_from ? clock_is_set_from : Time::min(); }

}  // namespace

HeldRef read_ref(const db::Rows& row) {
  return {row.integer(0), row.integer(1), read_reason(row, 2)};
}

bool HeldTable::any() {
  if (!maybe_any_) maybe_any_ = db_.number("SELECT 1 FROM inorder_held").has_value();
  return *maybe_any_;
}

bool HeldTable::any_due_ever() {
  return any() &&
         db_.number(
             "SELECT 1 FROM inorder_held INDEXED BY inorder_held_by_due WHERE due_at NOT NULL");
}

std::optional<Held> HeldTable::find(Ordinal ordinal, RuleId rule) {
  db::Rows row = db_.query(SELECT_HELD "WHERE ordinal = ? AND rule = ?", ordinal, rule);
  return row.next() ? std::optional(read_held(row)) : std::nullopt;
}

Held HeldTable::at(Ordinal ordinal, RuleId rule) {
  if (std::optional<Held> found = find(ordinal, rule)) return std::move(*found);
  damaged("a pending verdict of event " + std::to_string(ordinal) + " is missing");
}

Held HeldTable::at(const Due& due, RuleId rule) {
  Held held = at(due.ordinal, rule);
  if ((held.woken ? woken_at : held.deadline) != due.at)
    damaged("event " + std::to_string(due.ordinal) + " has two deadlines");
  return held;
}

std::vector<Held> HeldTable::of_event(Ordinal ordinal) {
  std::vector<Held> found;
  if (!any()) return found;
  db::Rows rows = db_.query(SELECT_HELD "WHERE ordinal = ? ORDER BY rule", ordinal);
  while (rows.next()) found.push_back(read_held(rows));
  return found;
}

void HeldTable::write(db::Sql sql, const Held& h) {
  maybe_any_ = true;
  if (h.flags.asked_to_wait) maybe_asking_ = true;
  if (h.flags.timed_out) maybe_overdue_ = true;
  db_.run(sql, h.ordinal, h.rule, h.verdict, h.reason, or_null(h.key), VersionColumn(h.version),
          h.place.empty() ? Parameter() : Blob{h.place}, h.first, or_null(h.waits_for),
          h.waits_for.empty() ? Parameter() : h.need, or_null(h.beaten_by), h.deferred_at,
          h.started_at, h.deadline, h.woken ? woken_at : h.deadline, or_null(h.lateness),
          h.attempts, pack(h.flags), or_null(h.detail));
}

void HeldTable::insert(const Held& held) { write("INSERT OR FAIL" INTO_HELD, held); }
void HeldTable::replace(const Held& held) { write("REPLACE" INTO_HELD, held); }

void HeldTable::remove(const Held& held) {
  db_.run("DELETE FROM inorder_held WHERE ordinal = ? AND rule = ?", held.ordinal, held.rule);
  if (held.flags.lists_needs) list_needs(held.ordinal, held.rule, {});
}

void HeldTable::list_needs(Ordinal ordinal, RuleId rule, const std::vector<std::string>& keys) {
  db_.run("DELETE FROM inorder_needs WHERE ordinal = ? AND rule = ?", ordinal, rule);
  for (std::size_t need = 0; need < keys.size(); ++need) {
    db_.run("INSERT OR FAIL INTO inorder_needs VALUES (?, ?, ?, ?)", ordinal, rule, need,
            keys[need]);
  }
}

void HeldTable::each_need(const Held& held, std::int64_t from,
                          const std::function<bool(std::int64_t, std::string_view)>& visit) {
  if (!held.flags.lists_needs) {
    if (!held.waits_for.empty() && from == 0) visit(0, held.waits_for);
    return;
  }
  db::Rows rows = db_.query(
      "SELECT need, key FROM inorder_needs WHERE ordinal = ? AND rule = ? AND need >= ? ORDER BY "
      "need",
      held.ordinal, held.rule, from);
  while (rows.next() && visit(rows.integer(0), rows.text(1))) {
  }
}

void HeldTable::mark_woken(Ordinal ordinal, RuleId rule) {
  db_.run(
      "UPDATE inorder_held SET due_at = ?1 WHERE ordinal = ?2 AND rule = ?3 AND due_at IS NOT ?1",
      woken_at, ordinal, rule);
}

void HeldTable::mark_waiters_woken(RuleId rule) {
  db_.run("UPDATE inorder_held SET due_at = ? WHERE +rule = ? AND verdict = 2", woken_at, rule);
}

void HeldTable::each_waiter(std::string_view key, const Visit& visit) {
  if (!any()) return;
  visit_all(db_.query(SELECT_REF "WHERE waits_for = ? ORDER BY ordinal, rule", key), visit);
}

void HeldTable::take_askers(std::string_view key, const Visit& visit) {
  if (!any()) return;
  if (!maybe_asking_) {
    maybe_asking_ =
        db_.number("SELECT 1 FROM inorder_held INDEXED BY inorder_held_asking WHERE flags & 32")
            .has_value();
  }
  if (!*maybe_asking_) return;
  visit_all(db_.query(SELECT_REF "INDEXED BY inorder_held_asking WHERE waits_for = ? AND flags & 32"
                                 " ORDER BY ordinal, rule",
                      key),
            visit);
  db_.run(
      "UPDATE inorder_held INDEXED BY inorder_held_asking SET flags = flags & ~32"
      " WHERE waits_for = ? AND flags & 32",
      key);
}

void HeldTable::each_mentioning(const KeyRange& keys, const Visit& visit) {
  if (!any()) return;
  visit_all(db_.query(SELECT_REF "WHERE key >= ?1 AND key < ?2 UNION " SELECT_REF
                                 "WHERE waits_for >= ?1 AND waits_for < ?2 UNION"
                                 " SELECT ordinal, rule, reason FROM inorder_needs n"
                                 " CROSS JOIN inorder_held USING (ordinal, rule)"
                                 " WHERE n.key >= ?1 AND n.key < ?2",
                      keys.low, keys.high),
            visit);
}

void HeldTable::each_under(std::string_view key, const Visit& visit) {
  visit_all(db_.query(SELECT_REF "INDEXED BY inorder_held_by_key WHERE key = ?", key), visit);
}

void HeldTable::each_matching(std::optional<Ordinal> ordinal, std::optional<RuleId> rule,
                              std::optional<Reason> reason, const Visit& visit) {
  visit_all(db_.query(SELECT_REF "WHERE ordinal BETWEEN ? AND ? AND rule = coalesce(?, rule)"
                                 " AND reason = coalesce(?, reason) ORDER BY ordinal, rule",
                      ordinal.value_or(0), ordinal.value_or(INT64_MAX), rule, reason),
            visit);
}

std::vector<Ordinal> HeldTable::waiting_for(std::string_view key, std::size_t limit) {
  db::Rows rows = db_.query(
      "SELECT ordinal FROM inorder_held WHERE waits_for = ?1 UNION"
      " SELECT n.ordinal FROM inorder_needs n CROSS JOIN inorder_held h USING (ordinal, rule)"
      " WHERE n.key = ?1 AND h.reason = +?2 AND n.need > h.need ORDER BY 1 LIMIT ?3",
      key, Reason::after, as_limit(limit));
  std::vector<Ordinal> found;
  while (rows.next()) found.push_back(rows.integer(0));
  return found;
}

void HeldTable::each_placed(std::string_view key, Reason reason, std::string_view through,
                            const std::function<bool(const HeldRef&)>& visit) {
  if (!any()) return;
  db::Rows rows = db_.query(SELECT_REF
                            "WHERE key = ? AND reason = +? AND place <= ?"
                            " ORDER BY place, ordinal, rule",
                            key, reason, Blob{through});
  while (rows.next() && visit(read_ref(rows))) {
  }
}

std::optional<std::int64_t> HeldTable::least_number(std::string_view key, Reason reason,
                                                    std::string_view from) {
  return db_.number(
      "SELECT version FROM inorder_held WHERE key = ? AND reason = +? AND place >= ? ORDER BY "
      "place",
      key, reason, Blob{from});
}

bool HeldTable::has_number(std::string_view key, std::int64_t first, std::int64_t last) {
  return any() && db_.number("SELECT 1 FROM inorder_held WHERE key = ? AND version BETWEEN ? AND ?",
                             key, first, last);
}

std::optional<GapWaiter> HeldTable::lowest_waiter(std::string_view key) {
  if (!any()) return std::nullopt;
  db::Rows row = db_.query(
      "SELECT version, first FROM inorder_held WHERE key = ? AND reason = 8 AND place >= x''"
      " ORDER BY place",
      key);
  if (!row.next()) return std::nullopt;
  return GapWaiter{row.integer(0), row.integer(1)};
}

bool HeldTable::has_overdue(std::string_view key, std::string_view above) {
  if (!maybe_overdue_) {
    maybe_overdue_ = db_.number(
                            "SELECT 1 FROM inorder_held INDEXED BY inorder_held_overdue"
                            " WHERE reason = 8 AND flags & 1")
                         .has_value();
  }
  return *maybe_overdue_ && db_.number(
                                "SELECT 1 FROM inorder_held INDEXED BY inorder_held_overdue"
                                " WHERE key = ? AND reason = 8 AND flags & 1 AND place > ?",
                                key, Blob{above});
}

std::optional<Due> HeldTable::first_due(RuleId rule) {
  db::Rows row = db_.query(
      "SELECT due_at, ordinal FROM inorder_held WHERE rule = ? AND due_at NOT NULL"
      " ORDER BY due_at, ordinal",
      rule);
  if (!row.next()) return std::nullopt;
  return Due{row.get<Time>(0), row.integer(1)};
}

bool HeldTable::needs_restart(RuleId rule, Time now) {
  return db_
      .number(
          "SELECT 1 FROM inorder_held WHERE rule = ?1 AND started_at > ?2 UNION ALL"
          " SELECT 1 FROM inorder_held WHERE rule = ?1 AND started_at < ?3",
          rule, now, least_start(now))
      .has_value();
}

void HeldTable::restart(RuleId rule, Time now) {
  // A sum that overflows becomes a real number, which the cast brings back to the greatest integer.
  db_.run(
      "UPDATE inorder_held SET started_at = ?2,"
      " deadline = CAST(?2 + (deadline - started_at) AS INTEGER),"
      " due_at = iif(due_at = ?4, ?4, CAST(?2 + (deadline - started_at) AS INTEGER))"
      " WHERE rule = ?1 AND started_at NOT NULL AND (started_at > ?2 OR started_at < ?3)",
      rule, now, least_start(now), woken_at);
}

}  // namespace inorder::tables
