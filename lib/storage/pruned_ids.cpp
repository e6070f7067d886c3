#include "storage/pruned_ids.hpp"

#include <algorithm>
#include "storage/columns.hpp"
#include "storage/key_list.hpp"

namespace inorder::storage {

void PrunedIds::add(const Received& event, const PrunedId& id,
                    const std::vector<std::string>& keys) {
  db_.run("INSERT INTO inorder_pruned_ids VALUES (?, ?, ?, ?, ?, ?)", event.ordinal, or_null(id.id),
          event.at, id.fingerprint, id.digest, Blob{encode_keys(keys)});
}

std::optional<PrunedId> PrunedIds::find(Ordinal ordinal) {
  db::Rows row = db_.query(
      "SELECT id, fingerprint, digest FROM inorder_pruned_ids WHERE ordinal = ?", ordinal);
  if (!row.next()) return std::nullopt;
  return PrunedId{std::string(row.text(0)), row.integer(1), row.maybe(2)};
}

bool PrunedIds::remembers(Ordinal ordinal) {
  return db_
      .number(
          "SELECT 1 FROM inorder_pruned_ids WHERE ordinal = ?1"
          " UNION ALL SELECT 1 FROM inorder_log WHERE ordinal = ?1",
          ordinal)
      .has_value();
}

std::vector<Received> PrunedIds::oldest(Ordinal after, std::size_t limit) {
  db::Rows rows = db_.query(
      "SELECT ordinal, received_at FROM inorder_pruned_ids WHERE ordinal > ? AND digest NOT NULL "
      "ORDER BY ordinal LIMIT ?",
      after, as_limit(limit));
  std::vector<Received> found;
  while (rows.next()) found.push_back({rows.integer(0), rows.get<Time>(1)});
  return found;
}

std::int64_t PrunedIds::remove(Ordinal after, Ordinal through) {
  return db_.run(
      "DELETE FROM inorder_pruned_ids WHERE ordinal > ? AND ordinal <= ? AND digest NOT NULL",
      after, through);
}

std::int64_t PrunedIds::remove_mentioning(const KeyRange& keys) {
  std::vector<Ordinal> found;
  for (db::Rows rows = db_.query(
           "SELECT ordinal, keys FROM inorder_pruned_ids WHERE instr(keys, ?)", Blob{keys.low});
       rows.next();) {
    const auto has = [&](const std::string& key) { return keys.has(key); };
    if (std::ranges::any_of(decode_keys(rows.text(1)), has)) found.push_back(rows.integer(0));
  }
  for (const Ordinal ordinal : found)
    db_.run("DELETE FROM inorder_pruned_ids WHERE ordinal = ?", ordinal);
  return std::ssize(found);
}

void PrunedIds::note_erased(Ordinal ordinal) {
  db_.run(
      "REPLACE INTO inorder_erased SELECT ordinal, received_at FROM inorder_log"
      " WHERE ordinal = ? AND fingerprint IS NULL",
      ordinal);
}

std::vector<Received> PrunedIds::erased_without_id() {
  std::vector<Received> found;
  for (db::Rows rows = db_.query("SELECT ordinal, received_at FROM inorder_erased"); rows.next();)
    found.push_back({rows.integer(0), rows.get<Time>(1)});
  return found;
}

}  // namespace inorder::storage
