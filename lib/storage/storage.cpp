#include "storage/storage.hpp"

#include <algorithm>
#include "db/text_rows.hpp"

namespace inorder::storage {

Storage::Storage(db::Connection& connection, const Upkeep& upkeep)
    : db(connection),
      ids(db, state, log, pruned_ids, upkeep.flush_every),
      watermarks(db, state, journal, upkeep.flush_every),
      flush_every_(upkeep.flush_every) {}

void Storage::refresh() {
  pending.begin();
  sequences.begin();
  lost_writes_ = false;
  db.guard().seen.our_tables = false;
  const std::optional<std::int64_t> version = db.number("PRAGMA data_version");
  if (std::exchange(data_version_, std::nullopt) != version) {
    schema.require_current();
    // After a restore, the same steps and ordinals may mean other things.
    if (const auto cookie = db.number("PRAGMA schema_version"); cookie != schema_version_) {
      forget();
      schema_changed_ = true;
      schema_version_ = cookie;
    }
    watermarks.fall_behind();
    pending.forget();
    sequences.forget();
    rules.forget();
    expired.forget();
    state.load();
    // Another program's VACUUM changes it, and can leave copies of rows in unused space.
    if (state.schema_version != schema_version_) state.log_has_strays = 1;
    log.load();
    journal.load();
  }
  kept_up_at_ = journal.last();
  data_version_ = version;
  if (!last_data_version_ || (last_data_version_ != version && db.is_in_place()))
    last_data_version_ = version;
}

void Storage::forget() {
  data_version_.reset();
  ids.forget();
  watermarks.forget();
  journal.index.forget();
}

void Storage::keep_up() {
  const Step new_steps = journal.last() - std::exchange(kept_up_at_, journal.last());
  if (journal.index.behind() >= flush_every_) journal.index.flush();
  // One kind of upkeep at a time keeps commits short, unless the watermarks would fall far behind.
  if (ids.behind() >= flush_every_) {
    ids.flush();
    if (watermarks.behind() < 2 * flush_every_) return;
  }
  if (new_steps > 0) watermarks.keep_up(static_cast<std::size_t>(new_steps));
}

void Storage::keep_up_now_and_then() {
  db.spill();
  if (std::cmp_greater(journal.last() - kept_up_at_, flush_every_ / 16) ||
      ids.behind() >= flush_every_) {
    keep_up();
  }
}

bool Storage::is_whole() {
  if (db.guard().seen.rollback_to && db.in_transaction()) {
    const std::pair written(log.last(), journal.last());
    log.load();
    journal.load();
    pending.forget();
    sequences.forget();
    lost_writes_ |= written != std::pair(log.last(), journal.last());
  }
  return db.in_transaction() && !lost_writes_;
}

bool Storage::has_strays() const {
  return state.log_has_strays != 0 || state.pending_has_strays != 0 || state.names_have_strays != 0;
}

std::vector<std::string> Storage::tables_with(std::string_view column) {
  db::Rows rows = db.query(
      "SELECT name FROM sqlite_master t WHERE type = 'table' AND name GLOB 'inorder_*'"
      " AND ? IN (SELECT name FROM pragma_table_info(iif(t.name GLOB 'inorder_*', t.name, '')))",
      column);
  std::vector<std::string> names;
  while (rows.next()) names.emplace_back(rows.text(0));
  return names;
}

std::int64_t Storage::forget_names(const KeyRange& keys) {
  watermarks.remove_all(keys);
  const std::array range{Parameter(keys.low), Parameter(keys.high)};
  for (const std::string& table : tables_with("key")) {
    if (table == "inorder_journal") continue;  // It has no index on key, and is done.
    db::Rows(db, db::Author::library, nullptr,
             db.prepare("DELETE FROM " + table + " WHERE key >= ? AND key < ?"), range, false)
        .finish();
  }
  db.run("DELETE FROM inorder_positions WHERE name >= ? AND name < ?", keys.low, keys.high);
  pending.forget();
  state.names_have_strays = 1;
  ++state.erasures;
  return pruned_ids.remove_mentioning(keys);
}

void Storage::remove_strays() {
  if (std::exchange(state.names_have_strays, 0) != 0) {
    state.log_has_strays = 1;
    for (const std::string& table : tables_with("key")) db::copy_afresh(db, table);
    db::copy_afresh(db, "inorder_positions");
    db::copy_afresh(db, "inorder_pruned_ids");
  }
  if (std::exchange(state.log_has_strays, 0) != 0) {
    db::copy_afresh(db, "inorder_log");
    db::copy_afresh(db, "inorder_details");
  }
  if (state.pending_has_strays != 0) {
    db::copy_afresh(db, "inorder_pending_rows");
    state.pending_has_strays = pending.has_window() ? 1 : 0;
  }
}

bool Storage::has_long_tail() const {
  return data_version_ &&
         std::max({ids.behind(), watermarks.behind(), journal.index.behind()}) > flush_every_ / 8;
}

void Storage::flush() {
  ids.flush();
  watermarks.flush();
  journal.index.flush();
}

Snapshot::Snapshot(Storage& storage, db::Access access)
    : storage_(storage), access_(access), scope_(storage.db, access) {
  storage_.refresh();
}

Snapshot::~Snapshot() {
  if (committed_) return;
  storage_.forget();
  for (db::Buffer* buffer : storage_.db.buffers()) buffer->clear();
}

void Snapshot::commit() {
  if (access_ == db::Access::write) {
    storage_.db.write_buffers();
    storage_.journal.index.save();
    storage_.state.schema_version = storage_.schema.version();
    storage_.state.save();
  }
  scope_.commit();
  committed_ = true;
}

}  // namespace inorder::storage
