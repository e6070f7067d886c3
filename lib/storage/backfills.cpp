#include "storage/backfills.hpp"

namespace inorder::storage {

void Backfills::add(Ordinal ordinal) {
  if (db_.run("UPDATE inorder_backfills SET last = ?1 WHERE last = ?1 - 1", ordinal) == 0)
    db_.run("INSERT INTO inorder_backfills VALUES (?1, ?1)", ordinal);
}

bool Backfills::has(Ordinal ordinal) {
  return db_.number("SELECT first <= ?1 FROM inorder_backfills WHERE last >= ?1 ORDER BY last",
                    ordinal) == 1;
}

void Backfills::copy_from(db::Connection& other) {
  db_.run("DELETE FROM inorder_backfills");
  for (db::Rows rows = other.query("SELECT last, first FROM inorder_backfills"); rows.next();)
    db_.run("INSERT INTO inorder_backfills VALUES (?, ?)", rows.integer(0), rows.integer(1));
}

}  // namespace inorder::storage
