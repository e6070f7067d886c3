#include "tables/tables.hpp"

#include <algorithm>

namespace inorder::tables {

Tables::Tables(db::Connection& connection, const Upkeep& upkeep)
    : db(connection),
      ids(db, state, log, pruned_ids, upkeep.flush_every),
      marks(db, state, steps, upkeep.flush_every),
      flush_every_(upkeep.flush_every) {}

void Tables::refresh() {
  held.forget();
  sequences.forget();
  const std::optional<std::int64_t> version = db.number("PRAGMA data_version");
  if (std::exchange(data_version_, std::nullopt) != version) {
    schema.require_current();
    marks.fall_behind();
    rules.forget();
    state.load();
    log.load();
    steps.load();
  }
  kept_up_at_ = steps.last();
  data_version_ = version;
}

void Tables::forget() {
  data_version_.reset();
  ids.forget();
  marks.forget();
}

void Tables::keep_up() {
  const Step new_steps = steps.last() - std::exchange(kept_up_at_, steps.last());
  // One kind of upkeep at a time keeps commits short, unless the watermarks would fall far behind.
  if (ids.behind() >= flush_every_) {
    ids.flush();
    if (marks.behind() < 2 * flush_every_) return;
  }
  if (new_steps > 0) marks.keep_up(static_cast<std::size_t>(new_steps));
}

void Tables::keep_up_now_and_then() {
  if (std::cmp_greater(steps.last() - kept_up_at_, flush_every_ / 16) ||
      ids.behind() >= flush_every_) {
    keep_up();
  }
}

bool Tables::is_whole() {
  if (db.guard().app_undoes() && db.in_transaction()) {
    const std::pair written(log.last(), steps.last());
    log.load();
    steps.load();
    if (written != std::pair(log.last(), steps.last())) db.guard().set_lost_writes(true);
  }
  return db.in_transaction();
}

bool Tables::has_long_tail() const {
  return data_version_ && std::max(ids.behind(), marks.behind()) > flush_every_ / 8;
}

void Tables::flush() {
  ids.flush();
  marks.flush();
}

Snapshot::Snapshot(Tables& tables, db::Access access) : tables_(tables), scope_(tables.db, access) {
  tables_.refresh();
}

Snapshot::~Snapshot() {
  if (!committed_) tables_.forget();
}

void Snapshot::commit() {
  scope_.commit();
  committed_ = true;
}

}  // namespace inorder::tables
