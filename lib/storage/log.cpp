#include "storage/log.hpp"

#include "db/text_rows.hpp"
#include "model/time.hpp"
#include "storage/codes.hpp"
#include "storage/columns.hpp"

#define ENTRY "l.ordinal, type, id, received_at, fingerprint, erased, payload, meta"
#define BLANK "UPDATE inorder_log SET payload = '', meta = NULL, erased = 1 "
#define SELECT_ENTRY "SELECT " ENTRY " FROM inorder_log l "

namespace inorder::storage {
namespace {

using Meta = decltype(Event::meta);

constexpr std::size_t longest_with_first_step = 3000;

std::string json_of(db::Connection& db, const Meta& meta) {
  std::string json;
  for (const auto& [name, value] : meta) {
    db::Rows member = db.query("SELECT json_quote(?) || ':' || json_quote(?)", name, value);
    member.next();
    (json += json.empty() ? '{' : ',') += member.text(0);
  }
  return json.empty() ? json : json + '}';
}

LogEntry read_entry(db::Connection& db, const db::Rows& row) {
  LogEntry entry;
  entry.ordinal = row.integer(0);
  entry.type = row.text(1);
  entry.id = row.text(2);
  entry.received_at = row.get<Time>(3);
  entry.fingerprint = row.maybe(4);
  entry.erased = row.integer(5) != 0;
  entry.payload = row.text(6);
  if (row.is_null(7)) return entry;
  for (db::Rows members =
           db.query("SELECT key, value FROM json_each(iif(json_valid(?1), ?1, NULL))", row.text(7));
       members.next();) {
    entry.meta.emplace(members.text(0), members.text(1));
  }
  if (entry.meta.empty())
    damaged("the meta of event " + std::to_string(entry.ordinal) + " is no object");
  return entry;
}

[[noreturn]] void missing(Ordinal ordinal) {
  damaged("event " + std::to_string(ordinal) + " is missing from the log");
}

}  // namespace

void Log::load() {
  db::Rows row = db_.query("SELECT ordinal, received_at FROM inorder_log ORDER BY ordinal DESC");
  const bool any = row.next();
  last_ = std::max(any ? row.integer(0) : 0, state_.ordinal_floor);
  last_arrival_ = any ? row.get<Time>(1) : Time::min();
}

Ordinal Log::append(const Event& event, Time received_at, std::optional<Fingerprint> fingerprint) {
  const std::string meta = json_of(db_, event.meta);
  // To read the step, SQLite would have to go through every page of a long row.
  const bool is_short = event.payload.size() + meta.size() <= longest_with_first_step;
  const Parameter first_step = is_short ? journal_.expect(last_ + 1) : Parameter();
  // SQLite appends faster if it chooses the number, which is right unless the last was removed.
  buffer_.add(last_ > state_.ordinal_floor ? Parameter() : last_ + 1, text_or_blob(event.type),
              event.id.empty() ? Parameter() : text_or_blob(event.id), received_at, fingerprint, 0,
              text_or_blob(event.payload), or_null(meta), first_step);
  last_arrival_ = received_at;
  return ++last_;
}

std::optional<LogEntry> Log::find(Ordinal ordinal) {
  if (ordinal > last_ - buffer_.unwritten()) buffer_.write();
  db::Rows row = db_.query_written(SELECT_ENTRY "WHERE ordinal = ?", ordinal);
  return row.next() ? std::optional(read_entry(db_, row)) : std::nullopt;
}

LogEntry Log::at(Ordinal ordinal) {
  if (std::optional<LogEntry> entry = find(ordinal)) return std::move(*entry);
  missing(ordinal);
}

void Log::each(Ordinal after, std::size_t limit, const std::function<bool(LogEntry&&)>& visit) {
  db::Rows rows =
      db_.query(SELECT_ENTRY "WHERE ordinal > ? ORDER BY ordinal LIMIT ?", after, as_limit(limit));
  for (Rising ordinals(after); rows.next();) {
    ordinals.check(rows.integer(0));
    if (!visit(read_entry(db_, rows))) return;
  }
}

void Log::each_applied(Step after, std::optional<RuleId> rule,
                       const std::function<bool(RuleId, Applied&&)>& visit) {
  db::Rows rows = db_.query(
      "SELECT " ENTRY
      ", step, rule, reason, key, settled_at, s.ordinal"
      " FROM inorder_journal s LEFT JOIN inorder_log l ON l.ordinal = s.ordinal"
      " WHERE step > ? AND verdict =" VERDICT_APPLIED "AND rule = coalesce(?, rule) ORDER BY step",
      after, rule);
  for (Rising steps(after); rows.next();) {
    const Step step = rows.integer(8);
    steps.check(step);
    if (rows.is_null(0)) missing(rows.integer(13));
    if (!visit(rows.integer(9), {step, "", read_reason(rows, 10), std::string(rows.text(11)),
                                 rows.get<Time>(12), read_entry(db_, rows)}))
      return;
  }
}

std::vector<LogEntry> Log::page(Ordinal after, std::size_t limit) {
  std::vector<LogEntry> entries;
  std::size_t bytes = 0;
  each(after, limit, [&](LogEntry&& entry) {
    bytes += entries.emplace_back(std::move(entry)).payload.size();
    return bytes < most_page_bytes;
  });
  return entries;
}

void Log::each_fingerprint(Ordinal after, const std::function<void(Fingerprint, Ordinal)>& visit) {
  db::Rows rows = db_.query(
      "SELECT fingerprint, ordinal FROM inorder_log WHERE ordinal > ? AND fingerprint NOT NULL",
      after);
  while (rows.next()) visit(rows.integer(0), rows.integer(1));
}

std::vector<Received> Log::arrivals(Ordinal after, std::size_t limit) {
  db::Rows rows = db_.query(
      "SELECT ordinal, received_at FROM inorder_log WHERE ordinal > ? ORDER BY ordinal LIMIT ?",
      after, as_limit(limit));
  std::vector<Received> found;
  for (Rising ordinals(after); rows.next();) {
    ordinals.check(rows.integer(0));
    found.push_back({rows.integer(0), rows.get<Time>(1)});
  }
  return found;
}

std::optional<Received> Log::first_with_set_clock(Ordinal after) {
  db::Rows row = db_.query(
      "SELECT ordinal, received_at FROM inorder_log WHERE ordinal > ? AND received_at >= ?"
      " ORDER BY ordinal LIMIT 1",
      after, clock_is_set_from);
  if (!row.next()) return std::nullopt;
  return Received{row.integer(0), row.get<Time>(1)};
}

bool Log::has_content(Ordinal ordinal) {
  return db_.number("SELECT 1 FROM inorder_log WHERE ordinal = ? AND NOT erased", ordinal)
      .has_value();
}

void Log::change(db::Sql sql, std::span<const Ordinal> ordinals) {
  if (!db::change_without_strays(db_, {"inorder_log", {"payload", "meta"}}, ordinals, sql)) {
    state_.log_has_strays = 1;
  }
}

// An UPDATE moves rows to other pages only if the new row does not fit where the old one was. It
// does if it is shorter, and less than the eighth of a page that a long row has there. So most rows
// are spared the zeroing of their neighbours, which costs seven pages each.
void Log::blank(std::span<const Ordinal> ordinals) {
  constexpr std::int64_t other_columns = 64;  // At most, in bytes.
  const bool has_apps_index = db_.number(
                                     "SELECT 1 FROM sqlite_master WHERE type = 'index' AND "
                                     "tbl_name = 'inorder_log' COLLATE NOCASE")
                                  .has_value();
  const std::int64_t longest_names = db_.pragma("page_size") / 16 - other_columns;
  std::vector<Ordinal> may_move;
  for (const Ordinal ordinal : ordinals) {
    if (has_apps_index ||
        db_.run(BLANK
                "WHERE ordinal = ? AND length(payload) >= 8"
                " AND length(CAST(type AS BLOB)) + coalesce(length(CAST(id AS BLOB)), 0) <= ?",
                ordinal, longest_names) == 0) {
      may_move.push_back(ordinal);
    }
    db_.spill();
  }
  change(BLANK "WHERE ordinal BETWEEN ? AND ?", may_move);
}

void Log::remove(std::span<const Ordinal> ordinals) {
  change("DELETE FROM inorder_log WHERE ordinal BETWEEN ? AND ?", ordinals);
  state_.pruned += std::ssize(ordinals);
}

void Log::drop(std::span<const Ordinal> ordinals) {
  remove(ordinals);
  state_.dropped += std::ssize(ordinals);
  state_.ordinal_floor = last_;
}

void Log::clear_ids(std::span<const Ordinal> ordinals) {
  change("UPDATE inorder_log SET id = NULL, fingerprint = NULL WHERE ordinal BETWEEN ? AND ?",
         ordinals);
}

void Log::skip_to(Ordinal last) {
  if (last <= last_) return;
  buffer_.write();
  state_.pruned += last - last_;
  state_.dropped += last - last_;
  state_.ordinal_floor = last_ = last;
}

std::vector<Ordinal> Log::undecided_by(RuleId rule, Ordinal after, Ordinal through,
                                       std::size_t limit) {
  db::Rows rows = db_.query(
      "SELECT ordinal FROM inorder_log l WHERE ordinal > ?2 AND ordinal <= ?3 AND NOT EXISTS"
      " (SELECT 1 FROM inorder_journal WHERE step = first_step AND ordinal = l.ordinal AND rule = "
      "?1)"
      " ORDER BY ordinal LIMIT ?4",
      rule, after, through, as_limit(limit));
  std::vector<Ordinal> found;
  for (Rising ordinals(after); rows.next();) ordinals.check(found.emplace_back(rows.integer(0)));
  return found;
}

std::vector<Ordinal> Log::with_id(std::string_view id) {
  std::vector<Ordinal> found;
  db::Rows rows = db_.query("SELECT ordinal FROM inorder_log WHERE id = ?", text_or_blob(id));
  while (rows.next()) found.push_back(rows.integer(0));
  return found;
}

}  // namespace inorder::storage
