#include "storage/deadlines.hpp"

#include "model/time.hpp"

// Gives waits a new start and their old length. A sum that overflows becomes a real number, which
// the cast brings back to the greatest integer.
#define START_AT(start) \
  "UPDATE inorder_pending_rows SET started_at = " start ", deadline = " END_FROM(start) \
  ", due_at = iif(due_at = deadline, " END_FROM(start) ", due_at)" \
  ", ends_at = iif(ends_at = deadline, " END_FROM(start) ", ends_at)"
#define END_FROM(start) "CAST(" start " + (deadline - started_at) AS INTEGER)"

#define HAS_COME_BACK "?2 >= first_start - (first_start - started_at) / ?3"

// What began on a clock that was not set starts again now.
#define BEGAN "coalesce(first_start, started_at)"
#define AFTER_DIP "iif(" BEGAN " < ?5, ?1, min(?1, " BEGAN " + ?2))"

namespace inorder::storage {
namespace {

std::optional<Due> due_in(db::Rows&& row) {
  return row.next() ? std::optional(Due{row.get<Time>(0), row.integer(1)}) : std::nullopt;
}

/// Waits that began before this have to start again.
Time least_start(Time now) { return now >= clock_is_set_from ? clock_is_set_from : Time::min(); }

}  // namespace

bool Deadlines::any() {
  return db_
      .number(
          "SELECT 1 FROM inorder_pending_rows INDEXED BY inorder_pending_by_due WHERE due_at NOT "
          "NULL UNION ALL"
          " SELECT 1 FROM inorder_pending_rows INDEXED BY inorder_pending_by_end WHERE ends_at NOT "
          "NULL")
      .has_value();
}

std::optional<Due> Deadlines::first_run(RuleId rule) {
  return due_in(
      db_.query("SELECT due_at, ordinal FROM inorder_pending_rows WHERE rule = ? AND due_at NOT "
                "NULL ORDER BY due_at, ordinal",
                rule));
}

std::optional<Due> Deadlines::first_wait_end(RuleId rule, Time after) {
  return due_in(
      db_.query("SELECT ends_at, ordinal FROM inorder_pending_rows WHERE rule = ? AND ends_at > ? "
                "ORDER BY ends_at, ordinal",
                rule, after));
}

bool Deadlines::are_off(RuleId rule, Time now) {
  return db_.number(
                "SELECT 1 FROM inorder_pending_rows WHERE rule = ?1 AND started_at > ?2 UNION ALL"
                " SELECT 1 FROM inorder_pending_rows WHERE rule = ?1 AND started_at < ?3",
                rule, now, least_start(now))
             .has_value() ||
         db_.number("SELECT " HAS_COME_BACK
                    " FROM inorder_pending_rows WHERE rule = ?1 AND first_start NOT NULL ORDER BY "
                    "first_start",
                    rule, now, dip_parts) == 1;
}

void Deadlines::correct(RuleId rule, Time now) {
  db_.run(START_AT("min(?2, first_start)") ", first_start = NULL WHERE rule = ?1 AND first_start NOT NULL AND " HAS_COME_BACK, rule, now, dip_parts);
  db_.run(START_AT("?2") ", first_start = coalesce(first_start, started_at) WHERE rule = ?1 AND started_at > ?2", rule, now);
  db_.run(START_AT("?2") " WHERE rule = ?1 AND started_at < ?3", rule, now, least_start(now));
}

void Deadlines::leave_dip(const ClockDip& dip, Time now) {
  db_.run(START_AT(AFTER_DIP) ", first_start = NULL WHERE started_at NOT NULL AND (ordinal > ?3 OR"
                              " first_start IS NULL AND started_at >= ?4)",
          now, distance(nanoseconds(dip.from), nanoseconds(dip.to)), dip.ordinal, dip.to,
          least_start(now));
}

}  // namespace inorder::storage
