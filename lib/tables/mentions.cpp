#include "tables/mentions.hpp"

namespace inorder::tables {
namespace {

template <class Visit>
void each_key(const Settled& step, const Visit& visit) {
  if (step.ordinal == 0) return;
  if (!step.key.empty()) visit(step.key);
  for (const std::string& key : step.needs) visit(key);
}

}  // namespace

void Mentions::catch_up(std::size_t limit) {
  Step through = steps_.last();
  steps_.each(state_.mentions_through, [&](const Settled& step) {
    each_key(step, [&](const std::string& key) {
      db_.run("INSERT OR IGNORE INTO inorder_mentions VALUES (?, ?)", key, step.ordinal);
    });
    if (--limit == 0) through = step.step;
    return limit > 0;
  });
  state_.mentions_through = through;
  state_.save();
}

void Mentions::each(const KeyRange& keys, const std::function<void(Ordinal)>& visit) {
  db::Rows rows = db_.query("SELECT ordinal FROM inorder_mentions WHERE key >= ? AND key < ?",
                            keys.low, keys.high);
  while (rows.next()) visit(rows.integer(0));
  steps_.each_near(state_.mentions_through, keys, [&](const Settled& step) {
    each_key(step, [&](const std::string& key) {
      if (keys.has(key)) visit(step.ordinal);
    });
    return true;
  });
}

void Mentions::remove(const Settled& step) {
  if (state_.mentions_through == 0) return;
  each_key(step, [&](const std::string& key) {
    db_.run("DELETE FROM inorder_mentions WHERE key = ? AND ordinal = ?", key, step.ordinal);
  });
}

}  // namespace inorder::tables
