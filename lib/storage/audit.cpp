#include "storage/audit.hpp"

#include <SQLiteCpp/Database.h>

#include <array>

#include "db/errors.hpp"
#include "storage/codes.hpp"
#include "storage/columns.hpp"
#include "storage/schema.hpp"

// What a store that is right may lack: prune removes whole events, and batches' old moves, which
// have ordinal 0. Reset and replay remove steps too. Each raises `step_floor`, so no step above
// that is ever missing. `inorder_keys` counts only for keys with no step above `keys_through`.

// The values that the checks need, as one row.
#define STATE                                                                                     \
  "(SELECT max(value * (name = 'pruned')) AS pruned, max(value * (name = 'ids_through')) AS "     \
  "ids_through,"                                                                                  \
  " max(value * (name = 'keys_through')) AS keys_through, max(value * (name = 'step_floor')) AS " \
  "step_floor"                                                                                    \
  ", max(value * (name = 'ordinal_floor')) AS ordinal_floor FROM inorder_values)"

namespace inorder::storage {
namespace {

constexpr auto all_checks = std::to_array<db::Sql>({
    // The log.
    R"(SELECT printf('the log has %d events and %d were pruned, but its last ordinal is %d',
                     count, pruned, max(last, ordinal_floor))
       FROM )" STATE
    R"(, (SELECT count(*) AS count, coalesce(max(ordinal), 0) AS last FROM inorder_log)
       WHERE count + pruned != max(last, ordinal_floor))",
    R"(SELECT printf('the log ends at %d, but the index of ids goes up to %d', last, ids_through)
       FROM )" STATE R"(, (SELECT coalesce(max(ordinal), 0) AS last FROM inorder_log)
       WHERE ids_through > max(last, ordinal_floor))",
    R"(SELECT printf(iif(l.ordinal IS NULL, 'event %d has a verdict or moved a watermark, but is missing from the log',
                         'event %d does not lead to its step %d'), v.ordinal, step)
       FROM (SELECT ordinal, step, is_listed FROM inorder_journal WHERE ordinal != 0
             UNION ALL SELECT ordinal, NULL, 1 FROM inorder_pending_rows) v
       LEFT JOIN inorder_log l ON l.ordinal = v.ordinal
       WHERE l.ordinal IS NULL OR is_listed IS NULL AND step IS NOT first_step)",
    R"(SELECT printf('event %d has no verdict', ordinal) FROM inorder_log l
       WHERE NOT EXISTS (SELECT 1 FROM inorder_journal WHERE step = l.first_step AND ordinal = l.ordinal AND verdict NOT NULL)
         AND NOT EXISTS (SELECT 1 FROM inorder_journal WHERE ordinal = l.ordinal AND is_listed AND verdict NOT NULL)
         AND NOT EXISTS (SELECT 1 FROM inorder_pending_rows WHERE ordinal = l.ordinal))",
    R"(SELECT printf('event %d has an id but no fingerprint, so its redelivery would run', ordinal)
       FROM inorder_log WHERE id NOT NULL AND fingerprint IS NULL)",
    R"(SELECT printf('event %d was pruned, and is still in the log', ordinal)
       FROM inorder_pruned_ids CROSS JOIN inorder_log USING (ordinal))",

    // Verdicts.
    R"(SELECT printf('%d of the steps from %d to %d are missing', last - step_floor - count, step_floor + 1, last)
       FROM )" STATE R"(, (SELECT count(*) AS count, max(step) AS last FROM inorder_journal
                            WHERE step > (SELECT step_floor FROM )" STATE R"())
       WHERE count != last - step_floor)",
    // Most events have only their first step, and nothing pending.
    R"(SELECT printf('event %d has two verdicts where it can have one', ordinal)
       FROM (SELECT ordinal FROM inorder_journal WHERE ordinal > 0 AND is_listed
             UNION SELECT ordinal FROM inorder_pending_rows) e
       WHERE (SELECT count(*) > 1 AND (count(DISTINCT rule) < count(*) OR min(rule) = 0)
              FROM (SELECT rule FROM inorder_event_steps WHERE ordinal = e.ordinal AND verdict NOT NULL
                    UNION ALL SELECT rule FROM inorder_pending_rows WHERE ordinal = e.ordinal)))",
    R"(SELECT printf('event %d has a verdict of rule number %d, which has no name', ordinal, rule)
       FROM (SELECT ordinal, rule FROM inorder_journal UNION ALL SELECT ordinal, rule FROM inorder_pending_rows)
       WHERE rule != 0 AND rule NOT IN (SELECT rule FROM inorder_rules))",
    "SELECT printf('event %d has a verdict and a reason that do not go together', ordinal)"
    " FROM inorder_journal WHERE NOT CASE verdict"
    " WHEN" VERDICT_APPLIED "THEN reason IN (" REASON_NONE "," REASON_TIE "," REASON_TIMEOUT
    "," REASON_LATE
    ")"
    " WHEN" VERDICT_STALE "THEN reason IN (" REASON_TIE "," REASON_OLDER "," REASON_DELETED
    "," REASON_REPEAT
    ")"
    " WHEN" VERDICT_DISCARDED "THEN reason IN (" REASON_NONE "," REASON_TIMEOUT
    ")"
    " WHEN" VERDICT_UNHANDLED "THEN reason =" REASON_NONE "ELSE verdict IS NULL END",
    "SELECT printf('event %d is pending for a reason that does not go with its verdict', ordinal)"
    " FROM inorder_pending_rows WHERE NOT CASE verdict"
    " WHEN" VERDICT_WAITING "THEN reason IN (" REASON_AFTER "," REASON_GAP
    ")"
    " WHEN" VERDICT_DELAYED "THEN reason IN (" REASON_WINDOW "," REASON_FUTURE "," REASON_RETRY
    ")"
    " WHEN" VERDICT_PARKED "THEN reason IN (" REASON_TIMEOUT "," REASON_LATE "," REASON_FUTURE
    "," REASON_ERROR "," REASON_INVALID "," REASON_CONFLICT ") ELSE 0 END",
    "SELECT printf('event %d changed a key that it did not run under', ordinal) FROM "
    "inorder_journal"
    " WHERE effect NOT NULL AND (verdict !=" VERDICT_APPLIED
    "OR key IS NULL"
    " OR effect NOT BETWEEN" EFFECT_HISTORY "AND" EFFECT_ERASED ")",

    // Pending work.
    "SELECT printf('event %d is pending, and nothing can wake it', ordinal) FROM "
    "inorder_pending_rows p"
    " WHERE due_at IS NOT" WOKEN_AT
    "AND (coalesce(due_at, ends_at) IS NOT deadline"
    " OR verdict =" VERDICT_DELAYED "AND deadline IS NULL AND NOT (flags &" FLAG_STALLS_WINDOW
    " AND EXISTS (SELECT 1 FROM inorder_pending_rows WHERE key = p.key AND place < p.place AND "
    "reason =" REASON_RETRY
    " UNION ALL SELECT 1 FROM inorder_pending_rows WHERE key = p.key AND due_at =" WOKEN_AT
    "))"
    " OR reason =" REASON_AFTER "AND waits_for IS NULL OR reason =" REASON_GAP
    "AND first IS NULL"
    " OR reason IN (" REASON_GAP "," REASON_WINDOW
    ") AND (key IS NULL OR version IS NULL OR place IS NULL))",
    "SELECT printf('event %d has lost its list of prerequisites', ordinal) FROM "
    "inorder_pending_rows p"
    " WHERE flags &" FLAG_LISTS_NEEDS
    "AND NOT EXISTS (SELECT 1 FROM inorder_needs WHERE ordinal = p.ordinal AND rule = p.rule)",
    "SELECT printf('event %d has prerequisites listed, but is not pending for them', ordinal)"
    " FROM inorder_needs n GROUP BY ordinal, rule HAVING NOT EXISTS (SELECT 1 FROM "
    "inorder_pending_rows"
    " WHERE ordinal = n.ordinal AND rule = n.rule AND flags &" FLAG_LISTS_NEEDS ")",

    // Watermarks.
    R"(SELECT printf('the watermarks were written up to step %d, but the last step is %d', keys_through, last)
       FROM )" STATE R"(, (SELECT coalesce(max(step), 0) AS last FROM inorder_journal)
       WHERE keys_through > max(last, step_floor))",
    R"(WITH keys AS (
         SELECT key, max(step) AS head, max(step) FILTER (WHERE effect > )" EFFECT_HISTORY
    R"() AS move,
                sum(previous IS NULL) AS starts
         FROM inorder_journal WHERE effect NOT NULL GROUP BY key)
       SELECT 'the watermark of "' || k.key || '" ' || CASE
           WHEN starts > 1 THEN 'was set twice as if for the first time'
           WHEN m.key IS NULL THEN 'is missing'
           ELSE printf('is not what step %d left', k.head) END
       FROM keys k CROSS JOIN )" STATE R"(
       LEFT JOIN inorder_keys m ON m.key = k.key LEFT JOIN inorder_journal s ON s.step = k.move
       WHERE starts > 1
          OR coalesce(move, 0) <= keys_through AND (m.key IS NULL
             OR k.head <= keys_through AND m.head != k.head
                AND NOT (m.ordinal = 0 AND m.head > k.head AND m.head <= step_floor)
             OR (m.version, m.ordinal, m.rule, m.kind) IS NOT (s.version, s.ordinal, s.rule, s.effect)
                AND NOT (m.ordinal = 0 AND m.kind = )" EFFECT_ADVANCED
    R"( AND coalesce(move, 0) < step_floor
                         AND m.head IS NOT move)))",
    R"(SELECT 'the watermark of "' || key || '" was set by no step' FROM inorder_keys m, )" STATE
    R"(
       WHERE NOT EXISTS (SELECT 1 FROM inorder_journal WHERE step = m.head AND key = m.key AND effect NOT NULL)
         AND NOT (ordinal = 0 AND head <= step_floor)
         AND key NOT IN (SELECT key FROM inorder_journal
                         WHERE step > (SELECT keys_through FROM )" STATE R"() AND effect NOT NULL
                           AND key NOT NULL))",
    R"(SELECT printf('the history of "%s" is broken at step %d', s.key, s.step)
       FROM inorder_journal s CROSS JOIN )" STATE
    R"( LEFT JOIN inorder_journal p ON p.step = s.previous
       WHERE s.previous NOT NULL
         AND iif(p.step IS NULL, s.previous > step_floor, p.key IS NOT s.key OR p.effect IS NULL OR p.step >= s.step))",

    // Sequences.
    R"(SELECT printf('the milestone at number %d of "%s" points to the wrong step', number, key)
       FROM inorder_milestones m
       WHERE NOT EXISTS (SELECT 1 FROM inorder_journal WHERE step = m.step AND key = m.key AND version = m.number))",
    R"(SELECT printf('the skipped numbers of "%s" overlap at %d', key, first) FROM inorder_ranges s
       WHERE first > last
          OR EXISTS (SELECT 1 FROM inorder_ranges WHERE key = s.key AND last >= s.first AND last < s.last))",
    "SELECT printf('event %d ran in turn, though its numbers overlap those of event %d', "
    "s.ordinal, p.ordinal)"
    " FROM inorder_journal s CROSS JOIN inorder_journal p ON p.step = s.previous"
    " WHERE s.range_from <= p.version AND s.reason !=" REASON_LATE "AND s.effect =" EFFECT_SEQUENCE
    "AND p.effect =" EFFECT_SEQUENCE "AND p.range_from NOT NULL",

    // Erasure.
    R"(SELECT printf('event %d was erased, but has a payload or is still pending', ordinal) FROM inorder_log l
       WHERE erased AND (length(CAST(payload AS BLOB)) > 0 OR meta NOT NULL
                         OR EXISTS (SELECT 1 FROM inorder_pending_rows WHERE ordinal = l.ordinal)))",
    R"(SELECT printf('event %d was not erased by the tombstone of "%s"', ordinal, key)
       FROM inorder_journal CROSS JOIN inorder_log USING (ordinal)
       WHERE key IN (SELECT key FROM inorder_journal WHERE effect = )" EFFECT_ERASED
    R"() AND verdict NOT NULL AND NOT erased)",
});

void report_damage(db::Rows&& rows, const Audit::Report& report) {
  while (rows.next()) {
    if (rows.text(0) != "ok") report("SQLite finds damage: " + std::string(rows.text(0)));
  }
}

/// False if it failed only because the app's schema uses a function or a collation that this
/// connection lacks.
bool could(db::Connection& db, const std::function<void()>& check) {
  try {
    check();
    return true;
  } catch (const db::Damage&) {
    db.forget_fault();
    return false;
  } catch (const Exception& error) {
    if (error.code() != Code::sql) throw;
    return false;
  }
}

}  // namespace

void Audit::check_file(const Report& report) {
  if (could(db_, [&] { report_damage(db_.query("PRAGMA main.integrity_check"), report); })) return;
  db::Rows tables = db_.query("SELECT name FROM main.sqlite_master WHERE type = 'table'");
  while (tables.next()) {
    could(db_, [&] {
      report_damage(db_.query("SELECT * FROM pragma_integrity_check(?)", tables.text(0)), report);
    });
  }
}

void Audit::check_schema(const Report& report) {
  SQLite::Database fresh(":memory:", SQLite::OPEN_READWRITE);
  for (const std::string_view step : library_migrations()) fresh.exec(std::string(step));
  for (SQLite::Statement each(fresh, "SELECT type, name FROM sqlite_master"); each.executeStep();) {
    const std::string type = each.getColumn(0);
    const std::string name = each.getColumn(1);
    if (db_.number("SELECT 1 FROM main.sqlite_master WHERE type = ? AND name = ?", type, name))
      continue;
    report(("the " + type + " ").append(name).append(" is missing"));
  }
}

std::span<const db::Sql> Audit::checks() { return all_checks; }

void Audit::check(db::Sql sql, const Report& report) {
  for (db::Rows rows = db_.query(sql); rows.next();) report(std::string(rows.text(0)));
}

void Audit::each_move(const std::function<void(std::string_view, const StoredWatermark&,
                                               const StoredWatermark&)>& visit) {
  db::Rows rows = db_.query(
      "SELECT s.key, p.version, p.sorted, p.ordinal, p.rule, p.effect, p.step,"
      " s.version, s.sorted, s.ordinal, s.rule, s.effect, s.step"
      " FROM inorder_journal s CROSS JOIN inorder_journal p ON p.step = s.previous"
      " WHERE s.effect >" EFFECT_HISTORY "AND p.effect >" EFFECT_HISTORY
      "AND NOT (s.effect = p.effect"
      " AND s.effect BETWEEN" EFFECT_LATEST "AND" EFFECT_ADVANCED
      "AND typeof(s.version) = 'integer' AND typeof(p.version) = 'integer' AND s.version > "
      "p.version)");
  while (rows.next()) visit(rows.text(0), read_watermark(rows, 1), read_watermark(rows, 7));
}

void Audit::each_unwoken(const std::function<void(const Unwoken&)>& visit) {
  db::Rows rows = db_.query("SELECT ordinal, reason, key, iif(flags &" FLAG_ASKED_TO_WAIT
                            ", NULL, waits_for), coalesce(range_from, version) FROM "
                            "inorder_pending_rows"
                            " WHERE due_at IS NOT ?",
                            Time::min());
  while (rows.next()) {
    visit({rows.integer(0), rows.get<Reason>(1), rows.text(2), rows.text(3), rows.integer(4)});
  }
}

void Audit::each_identified(const std::function<void(const Identified&)>& visit) {
  db::Rows rows = db_.query(
      "SELECT ordinal, id, fingerprint FROM inorder_log WHERE fingerprint NOT NULL"
      " UNION ALL SELECT ordinal, id, fingerprint FROM inorder_pruned_ids");
  while (rows.next()) visit({rows.integer(0), rows.text(1), rows.integer(2)});
}

}  // namespace inorder::storage
