#include "tables/state.hpp"

#include "tables/columns.hpp"

namespace inorder::tables {

void State::load() {
  db::Rows row = db_.query(
      "SELECT seed, ids_through, marks_through, mentions_through, step_floor, resets, erasures,"
      " pruned, forgotten_through, prune_cursor, pruned_at FROM inorder_state");
  if (!row.next()) damaged("the row of inorder_state is missing");
  int column = 0;
  for (std::int64_t* field : {&seed, &ids_through, &marks_through, &mentions_through, &step_floor,
                              &resets, &erasures, &pruned, &forgotten_through, &prune_cursor}) {
    *field = row.integer(column++);
  }
  pruned_at = row.get<Time>(column);
}

void State::reseed(std::int64_t other) {
  db_.run("UPDATE inorder_state SET seed = ?", other);
  seed = other;
}

void State::save() {
  db_.run(
      "UPDATE inorder_state SET ids_through = ?, marks_through = ?, mentions_through = ?,"
      " step_floor = ?, resets = ?, erasures = ?, pruned = ?, forgotten_through = ?,"
      " prune_cursor = ?, pruned_at = ?",
      ids_through, marks_through, mentions_through, step_floor, resets, erasures, pruned,
      forgotten_through, prune_cursor, pruned_at);
}

}  // namespace inorder::tables
