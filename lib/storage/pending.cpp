#include "storage/pending.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "model/time.hpp"
#include "storage/codes.hpp"
#include "storage/columns.hpp"

// A bound reason is written `+?`. Otherwise SQLite holds its value against the partial indexes, and
// so prepares the statement again each time that it is bound.

#define SELECT_PENDING                                                                             \
  "SELECT ordinal, rule, verdict, reason, key, version, place, first, waits_for, need,"            \
  " beaten_by, deferred_at, started_at, deadline, due_at, lateness, attempts, flags, " DETAIL_TEXT \
  ", sorted, first_start, range_from, until_version, until_sorted FROM inorder_pending_rows "
#define SELECT_REF "SELECT ordinal, rule, reason FROM inorder_pending_rows "
#define INTO_PENDING                                                                             \
  " INTO inorder_pending_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, " \
  "?, ?, ?, ?, ?, ?, ?)"
#define FROM_WATCHING \
  " FROM inorder_pending_rows INDEXED BY inorder_pending_watching WHERE flags &" FLAGS_WATCHING
#define ASKING " INDEXED BY inorder_pending_asking "
#define WHERE_ANSWERED "WHERE waits_for = ? AND until_bytes <= ? AND flags &" FLAG_ASKED_TO_WAIT
#define FIRST_NUMBER " coalesce(range_from, version) "

namespace inorder::storage {
namespace {

constexpr Time woken_at = Time::min();

Pending read_pending(const db::Rows& row) {
  Pending pending;
  pending.ordinal = row.integer(0);
  pending.rule = row.integer(1);
  pending.verdict = read_verdict(row, 2);
  pending.reason = read_reason(row, 3);
  pending.key = row.text(4);
  pending.version = read_version(row, 5, 19);
  pending.place = row.text(6);
  pending.first = row.maybe(7);
  pending.waits_for = row.text(8);
  pending.need = row.integer(9);
  pending.beaten_by = row.integer(10);
  pending.deferred_at = row.get<Time>(11);
  pending.started_at = row.maybe<Time>(12);
  pending.deadline = row.maybe<Time>(13);
  pending.woken = row.maybe<Time>(14) == woken_at;
  pending.lateness = row.maybe<Duration>(15);
  pending.attempts = row.integer(16);
  const std::int64_t bits = row.integer(17);
  for (std::size_t bit = 0; bit < flag_bits.size(); ++bit) {
    pending.flags.*flag_bits[bit] = ((bits >> bit) & 1) != 0;
  }
  pending.detail = row.text(18);
  pending.first_start = row.maybe<Time>(20);
  pending.range_from = row.maybe(21);
  if (!row.is_null(22)) pending.waits_until = read_version(row, 22, 23);
  return pending;
}

PendingRef ref_of(const Pending& pending) {
  return {pending.ordinal, pending.rule, pending.reason};
}

void visit_all(db::Rows&& rows, const PendingTable::Visit& visit) {
  while (rows.next()) visit(read_ref(rows));
}

}  // namespace

PendingRef read_ref(const db::Rows& row) {
  return {row.integer(0), row.integer(1), read_reason(row, 2)};
}

PendingTable::PendingTable(db::Connection& db, State& state, Details& details)
    : db_(db),
      state_(state),
      details_(details),
      unwritten_(db, [this](const Pending& pending) { write(pending); }) {}

void PendingTable::begin() {
  for (std::optional<bool>* maybe : {&maybe_any_, &maybe_asking_, &maybe_watching_}) {
    if (*maybe == true) maybe->reset();
  }
}

void PendingTable::forget() {
  maybe_any_ = maybe_asking_ = maybe_watching_ = std::nullopt;

  at_gaps_.forget();
}

bool PendingTable::any_written() {
  if (!maybe_any_) maybe_any_ = db_.query_written("SELECT 1 FROM inorder_pending_rows").next();
  return *maybe_any_;
}

bool PendingTable::any() { return unwritten_.any() || any_written(); }

bool PendingTable::has_window() {
  return db_.number("SELECT 1 FROM inorder_pending_rows WHERE reason = +?", Reason::window)
      .has_value();
}

std::optional<Pending> PendingTable::find(Ordinal ordinal, RuleId rule) {
  if (const Pending* waiter = unwritten_.find(ordinal, rule)) return *waiter;
  if (!any_written()) return std::nullopt;
  db::Rows row = db_.query_written(SELECT_PENDING "WHERE ordinal = ? AND rule = ?", ordinal, rule);
  return row.next() ? std::optional(read_pending(row)) : std::nullopt;
}

Pending PendingTable::at(Ordinal ordinal, RuleId rule) {
  if (std::optional<Pending> found = find(ordinal, rule)) return std::move(*found);
  damaged("a pending verdict of event " + std::to_string(ordinal) + " is missing");
}

std::vector<Pending> PendingTable::of_event(Ordinal ordinal) {
  std::vector<Pending> found;
  if (!any()) return found;
  db::Rows rows = db_.query(SELECT_PENDING "WHERE ordinal = ? ORDER BY rule", ordinal);
  while (rows.next()) found.push_back(read_pending(rows));
  return found;
}

void PendingTable::write(const Pending& p) {
  maybe_any_ = true;
  if (p.flags.asked_to_wait) maybe_asking_ = true;
  if (p.flags.is_watching()) maybe_watching_ = true;
  if (p.place_quotes_payload) state_.pending_has_strays = 1;

  const VersionColumns version(p.version);
  const VersionColumns until(p.waits_until);
  const bool ends_a_wait =
      !p.woken && (p.verdict == Verdict::waiting || p.reason == Reason::window);
  const std::optional<Time> due_at = p.woken ? woken_at : p.deadline;
  db_.query_written("INSERT OR FAIL" INTO_PENDING, p.ordinal, p.rule, p.verdict, p.reason,
                    or_null(p.key), version.shown, p.place.empty() ? Parameter() : Blob{p.place},
                    p.first, or_null(p.waits_for), p.waits_for.empty() ? Parameter() : p.need,
                    or_null(p.beaten_by), p.deferred_at, p.started_at, p.deadline,
                    ends_a_wait ? std::nullopt : due_at, or_null(p.lateness), p.attempts,
                    bits_of(p.flags), details_.put(p.ordinal, p.detail), version.sorted,
                    ends_a_wait ? due_at : std::nullopt, p.first_start, p.range_from,
                    Blob{p.waits_until.bytes()}, until.shown, until.sorted)
      .finish();
}

void PendingTable::insert(const Pending& pending) {
  assert(is_pending(pending.verdict) && pending.reason != Reason::none);
  if (!unwritten_.add(pending)) write(pending);
  at_gaps_.added(pending);
}

void PendingTable::remove_row(const Pending& pending) {
  at_gaps_.removed(pending.key, pending.ordinal, pending.rule);
  if (unwritten_.remove(pending.ordinal, pending.rule)) return;
  db_.query_written("DELETE FROM inorder_pending_rows WHERE ordinal = ? AND rule = ?",
                    pending.ordinal, pending.rule)
      .finish();
}

void PendingTable::replace(const Pending& before, const Pending& pending) {
  remove_row(before);
  insert(pending);
}

void PendingTable::remove(const Pending& pending) {
  remove_row(pending);
  if (pending.flags.lists_needs) list_needs(pending.ordinal, pending.rule, {});
}

void PendingTable::list_needs(Ordinal ordinal, RuleId rule, const std::vector<std::string>& keys) {
  db_.run("DELETE FROM inorder_needs WHERE ordinal = ? AND rule = ?", ordinal, rule);
  for (std::size_t need = 0; need < keys.size(); ++need) {
    db_.run("INSERT OR FAIL INTO inorder_needs VALUES (?, ?, ?, ?)", ordinal, rule, need,
            keys[need]);
  }
}

void PendingTable::each_need(const Pending& pending, std::int64_t from,
                             const std::function<bool(std::int64_t, std::string_view)>& visit) {
  if (!pending.flags.lists_needs) {
    if (!pending.waits_for.empty() && from == 0) visit(0, pending.waits_for);
    return;
  }
  db::Rows rows = db_.query(
      "SELECT need, key FROM inorder_needs WHERE ordinal = ? AND rule = ? AND need >= ? ORDER BY "
      "need",
      pending.ordinal, pending.rule, from);
  while (rows.next() && visit(rows.integer(0), rows.text(1))) {
  }
}

void PendingTable::mark_woken(Ordinal ordinal, RuleId rule) {
  db_.run(
      "UPDATE inorder_pending_rows SET due_at = ?1, ends_at = NULL WHERE ordinal = ?2 AND rule = "
      "?3 AND due_at IS NOT ?1",
      woken_at, ordinal, rule);
}

void PendingTable::mark_waiters_woken(RuleId rule) {
  db_.run(
      "UPDATE inorder_pending_rows SET due_at = ?, ends_at = NULL WHERE +rule = ? AND verdict "
      "=" VERDICT_WAITING,
      woken_at, rule);
}

template <class Act>
void PendingTable::each_new_waiter(std::string_view key, const Version& reached, const Act& act) {
  unwritten_.each_awaiting(key, [&](Pending& waiter) {
    if (waiter.waits_for == key && waiter.waits_until <= reached) act(waiter);
  });
}

void PendingTable::each_waiter(std::string_view key, const Version& reached, const Visit& visit) {
  if (any_written()) {
    visit_all(db_.query_written(SELECT_REF "WHERE waits_for = ? AND until_bytes <= ?", key,
                                Blob{reached.bytes()}),
              visit);
  }
  each_new_waiter(key, reached, [&](const Pending& waiter) { visit(ref_of(waiter)); });
}

void PendingTable::take_askers(std::string_view key, const Version& reached, const Visit& visit) {
  each_new_waiter(key, reached, [&](Pending& waiter) {
    if (std::exchange(waiter.flags.asked_to_wait, false)) visit(ref_of(waiter));
  });
  if (!any_written()) return;
  if (!maybe_asking_) {
    maybe_asking_ = db_.query_written("SELECT 1 FROM inorder_pending_rows" ASKING
                                      "WHERE flags &" FLAG_ASKED_TO_WAIT)
                        .next();
  }
  if (!*maybe_asking_) return;
  const Blob bytes{reached.bytes()};
  bool has_found = false;
  for (db::Rows rows = db_.query_written(SELECT_REF ASKING WHERE_ANSWERED, key, bytes); rows.next();
       has_found = true)
    visit(read_ref(rows));
  if (!has_found) return;
  db_.query_written("UPDATE inorder_pending_rows" ASKING
                    "SET flags = flags & ~" FLAG_ASKED_TO_WAIT WHERE_ANSWERED,
                    key, bytes)
      .finish();
}

void PendingTable::each_mentioning(const KeyRange& keys, const Visit& visit) {
  if (!any()) return;
  visit_all(db_.query(SELECT_REF "WHERE key >= ?1 AND key < ?2 UNION " SELECT_REF
                                 "WHERE waits_for >= ?1 AND waits_for < ?2 UNION"
                                 " SELECT ordinal, rule, reason FROM inorder_needs n"
                                 " CROSS JOIN inorder_pending_rows USING (ordinal, rule)"
                                 " WHERE n.key >= ?1 AND n.key < ?2",
                      keys.low, keys.high),
            visit);
}

void PendingTable::each_matching(std::optional<Ordinal> ordinal, std::optional<RuleId> rule,
                                 std::optional<Reason> reason, const Visit& visit) {
  visit_all(db_.query(SELECT_REF "WHERE ordinal BETWEEN ? AND ? AND rule = coalesce(?, rule)"
                                 " AND reason = coalesce(?, reason) ORDER BY ordinal, rule",
                      ordinal.value_or(0), ordinal.value_or(INT64_MAX), rule, reason),
            visit);
}

std::vector<Ordinal> PendingTable::waiting_for(std::string_view key, std::size_t limit) {
  db::Rows rows = db_.query(
      "SELECT ordinal FROM inorder_pending_rows WHERE waits_for = ?1 UNION"
      " SELECT n.ordinal FROM inorder_needs n CROSS JOIN inorder_pending_rows h USING (ordinal, "
      "rule)"
      " WHERE n.key = ?1 AND h.reason = +?2 AND n.need > h.need ORDER BY 1 LIMIT ?3",
      key, Reason::after, as_limit(limit));
  std::vector<Ordinal> found;
  while (rows.next()) found.push_back(rows.integer(0));
  return found;
}

void PendingTable::each_placed(std::string_view key, Reason reason, std::string_view through,
                               const std::function<bool(const PendingRef&)>& visit) {
  if (!any()) return;
  db::Rows rows = db_.query(SELECT_REF
                            "WHERE key = ? AND reason = +? AND place <= ?"
                            " ORDER BY place, ordinal, rule",
                            key, reason, Blob{through});
  while (rows.next() && visit(read_ref(rows))) {
  }
}

std::optional<std::int64_t> PendingTable::least_number(std::string_view key, Reason reason,
                                                       std::string_view from) {
  return db_.number("SELECT" FIRST_NUMBER
                    "FROM inorder_pending_rows"
                    " WHERE key = ? AND reason = +? AND place >= ? ORDER BY place",
                    key, reason, Blob{from});
}

bool PendingTable::has_place(std::string_view key, Reason reason, std::string_view place) {
  return any() &&
         db_.number(
             "SELECT 1 FROM inorder_pending_rows WHERE key = ? AND reason = +? AND place = ?", key,
             reason, Blob{place});
}

bool PendingTable::has_number(std::string_view key, std::int64_t first, std::int64_t last) {
  return any() &&
         db_.number("SELECT 1 FROM inorder_pending_rows WHERE key = ? AND version BETWEEN ? AND ?",
                    key, first, last);
}

std::optional<GapWaiter> PendingTable::lowest_waiter(std::string_view key) {
  return any() ? at_gaps_.lowest(key) : std::nullopt;
}

bool PendingTable::any_watching() {
  if (!any_written()) return false;
  if (!maybe_watching_) maybe_watching_ = db_.query_written("SELECT 1" FROM_WATCHING).next();
  return *maybe_watching_;
}

bool PendingTable::has_overdue(std::string_view key, std::string_view above) {
  return any_watching() &&
         db_.number("SELECT 1" FROM_WATCHING "AND key = ? AND reason =" REASON_GAP "AND place > ?",
                    key, Blob{above});
}

bool PendingTable::has_retry_below(std::string_view key, std::string_view place) {
  return any_watching() &&
         db_.number("SELECT 1" FROM_WATCHING "AND key = ? AND reason =" REASON_RETRY
                    "AND place < ? AND flags &" FLAG_STALLS_WINDOW,
                    key, Blob{place});
}

std::optional<PendingRef> PendingTable::next_in_stalled_window(std::string_view key) {
  if (!any_watching() ||
      !db_.number("SELECT 1" FROM_WATCHING "AND key = ? AND reason =" REASON_WINDOW
                  "AND flags &" FLAG_STALLS_WINDOW,
                  key)) {
    return std::nullopt;
  }
  db::Rows row = db_.query(
      "SELECT ordinal, rule, reason, place FROM inorder_pending_rows"
      " WHERE key = ? AND reason =" REASON_WINDOW "ORDER BY place",
      key);
  if (!row.next() || has_retry_below(key, row.text(3))) return std::nullopt;
  return read_ref(row);
}

void PendingTable::overtake(std::string_view key, Time now) {
  if (!any_watching()) return;
  db_.run(
      "UPDATE inorder_pending_rows INDEXED BY inorder_pending_watching"
      " SET flags = flags & ~" FLAG_IS_AHEAD "|" FLAG_OVERTAKEN "WHERE flags &" FLAGS_WATCHING
      "AND key = ? AND reason =" REASON_FUTURE "AND deadline > ?",
      key, now);
}

}  // namespace inorder::storage
