#include "storage/timeline.hpp"

#include <algorithm>

#include "model/hash.hpp"
#include "storage/columns.hpp"

namespace inorder::storage {
namespace {

enum TimelineFlag : std::uint8_t { joins_last = 1, by_no_rules = 2, from_format_1 = 4 };

}  // namespace

std::int64_t ForgottenKey::hash_of(std::int64_t seed, std::string_view key) {
  return static_cast<std::int64_t>(inorder::hash({static_cast<std::uint64_t>(seed), 4}, key).low);
}

void Timeline::add(const TimelineEntry& entry) {
  const VersionColumns version(entry.version);
  const int flags = (entry.joins ? joins_last : 0) | (entry.without_rules ? by_no_rules : 0);
  db_.run("INSERT OR FAIL INTO inorder_timeline VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          entry.after, entry.at, entry.kind, flags, or_null(entry.ordinal), entry.rule,
          entry.reason, or_null(entry.key), version.shown, version.sorted);
}

std::optional<TimelineEntry> Timeline::next(std::int64_t number) {
  db::Rows row = db_.query(
      "SELECT kind, ordinal, rule, reason, key, version, sorted, flags, number, after, at"
      " FROM inorder_timeline WHERE number > ? ORDER BY number",
      number);
  if (!row.next()) return std::nullopt;
  Rising(number).check(row.integer(8));
  const std::int64_t flags = row.integer(7);
  return TimelineEntry{.kind = row.get<TimelineEntry::Kind>(0),
                       .ordinal = row.integer(1),
                       .rule = row.maybe(2),
                       .reason = row.is_null(3) ? std::nullopt : std::optional(read_reason(row, 3)),
                       .key = std::string(row.text(4)),
                       .version = read_version(row, 5, 6),
                       .joins = (flags & joins_last) != 0,
                       .number = row.integer(8),
                       .after = row.integer(9),
                       .at = row.get<Time>(10),
                       .without_rules = (flags & by_no_rules) != 0,
                       .approximate = (flags & from_format_1) != 0};
}

std::int64_t Timeline::last_before(Ordinal ordinal) {
  // An approximate entry may have come later than it says, so the event's own time decides.
  return db_
      .number(
          "SELECT number FROM inorder_timeline WHERE after < ?1 AND NOT (flags & ?2 AND at >"
          " coalesce((SELECT received_at FROM inorder_log WHERE ordinal = ?1), at))"
          " ORDER BY number DESC",
          ordinal, from_format_1)
      .value_or(0);
}

bool Timeline::has(TimelineEntry::Kind kind, std::int64_t above) {
  return db_.number("SELECT 1 FROM inorder_timeline WHERE number > ? AND kind = ?", above, kind)
      .has_value();
}

std::vector<Retry> Timeline::retries(std::int64_t above) {
  using Kind = TimelineEntry::Kind;
  std::vector<Retry> found;
  db::Rows rows = db_.query(
      "SELECT ordinal, rule, number, coalesce(reason, ?2) FROM inorder_timeline"
      " WHERE number > ?1 AND coalesce(reason, ?2) IN (?2, ?3, ?4, ?5) AND kind IN (?6, ?7)",
      above, Reason::older, Reason::error, Reason::retry, Reason::conflict, Kind::woken,
      Kind::deadline);
  while (rows.next())
    found.push_back({rows.integer(0), rows.integer(1), rows.integer(2), read_reason(rows, 3)});
  std::ranges::sort(found);
  return found;
}

void Timeline::remove(const KeyRange& keys) {
  db_.run(
      "DELETE FROM inorder_timeline INDEXED BY inorder_timeline_by_key WHERE key >= ? AND key < ?",
      keys.low, keys.high);
}

std::int64_t Timeline::prune(Time before, std::size_t limit) {
  return db_.run(
      "DELETE FROM inorder_timeline WHERE at < ? AND number IN"
      " (SELECT number FROM inorder_timeline ORDER BY number LIMIT ?) AND"
      " (SELECT total(iif(name = 'pruned', value, -value)) FROM inorder_values"
      "  WHERE name IN ('pruned', 'dropped')) > 0",
      before, as_limit(limit));
}

void Timeline::add(const ForgottenKey& key) {
  db_.run(
      "INSERT INTO inorder_forgotten VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET times = times + "
      "?4",
      key.hash, key.length, key.is_prefix, key.times);
}

std::vector<ForgottenKey> Timeline::forgotten() {
  std::vector<ForgottenKey> keys;
  db::Rows rows =
      db_.query("SELECT hash, length, is_prefix, times FROM inorder_forgotten ORDER BY 1, 2, 3");
  while (rows.next())
    keys.push_back({rows.integer(0), rows.get<std::size_t>(1), rows.get<bool>(2), rows.integer(3)});
  return keys;
}

void Timeline::replace(const std::vector<ForgottenKey>& keys) {
  db_.run("DELETE FROM inorder_forgotten");
  for (const ForgottenKey& key : keys) add(key);
}

void Timeline::each_name(const std::function<void(std::string_view)>& visit) {
  db::Rows rows = db_.query(
      "SELECT key FROM inorder_keys UNION ALL SELECT key FROM inorder_needs"
      " UNION ALL SELECT key FROM inorder_ranges UNION ALL SELECT name FROM inorder_positions"
      " UNION ALL SELECT key FROM inorder_pending_rows"
      " UNION ALL SELECT waits_for FROM inorder_pending_rows");
  while (rows.next()) visit(rows.text(0));
}

}  // namespace inorder::storage
