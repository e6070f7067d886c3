#include "storage/rule_names.hpp"

namespace inorder::storage {

const std::map<RuleId, StoredRule>& RuleNames::all() {
  if (loaded_) return rules_;
  rules_.clear();
  db::Rows rows = db_.query(
      "SELECT rule, name, ordering, waiting, current, seeded, tombstone, ids, content"
      " FROM inorder_rules");
  while (rows.next()) {
    rules_[rows.integer(0)] = {std::string(rows.text(1)), std::string(rows.text(2)),
                               std::string(rows.text(3)), rows.get<bool>(4),
                               rows.get<bool>(5),         rows.get<bool>(6),
                               std::string(rows.text(7)), std::string(rows.text(8))};
  }
  loaded_ = true;
  return rules_;
}

const StoredRule& RuleNames::at(RuleId rule) {
  static const StoredRule nameless;
  const auto found = all().find(rule);
  return found == rules_.end() ? nameless : found->second;
}

std::optional<RuleId> RuleNames::named(std::string_view name) {
  for (const auto& [id, rule] : all()) {
    if (rule.name == name) return id;
  }
  return std::nullopt;
}

RuleId RuleNames::put(const StoredRule& rule) {
  const std::optional<RuleId> known = named(rule.name);
  const RuleId id = known.value_or(rules_.empty() ? 1 : rules_.rbegin()->first + 1);
  if (rules_[id] == rule) return id;
  db_.run("REPLACE INTO inorder_rules VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", id, rule.name,
          rule.ordering, rule.waiting, rule.current, rule.seeded, rule.tombstone, rule.ids,
          rule.content);
  rules_[id] = rule;
  return id;
}

void RuleNames::rename(RuleId rule, std::string_view name) {
  db_.run("UPDATE inorder_rules SET name = ? WHERE rule = ?", name, rule);
  forget();
}

void RuleNames::mark_seeded(RuleId rule) {
  StoredRule seeded = at(rule);
  seeded.seeded = true;
  put(seeded);
}

bool RuleNames::has_watermarks(RuleId rule) {
  // What a handler has advanced is some other key. A seeded key has no holder.
  return db_
      .number("SELECT 1 FROM inorder_keys WHERE rule = ? AND (kind != ? OR ordinal = 0)", rule,
              Effect::advanced)
      .has_value();
}

// Of a row of that table: it is the first rule's, and the second has no verdict on its event.
#define MOVES(table)                                                                        \
  " SET rule = ?2 WHERE rule = ?1 AND NOT EXISTS (SELECT 1 FROM inorder_pending_rows other" \
  " WHERE other.ordinal = " table                                                           \
  ".ordinal AND other.rule = ?2) AND NOT EXISTS (SELECT 1 FROM"                             \
  " inorder_event_steps other WHERE other.ordinal = " table                                 \
  ".ordinal AND other.rule = ?2"                                                            \
  " AND other.verdict NOT NULL)"

void RuleNames::merge(RuleId from, RuleId into) {
  // An event's verdict goes last, since the others ask where that is.
  db_.run("UPDATE inorder_keys" MOVES("inorder_keys"), from, into);
  db_.run("UPDATE inorder_timeline" MOVES("inorder_timeline"), from, into);
  db_.run("UPDATE inorder_needs" MOVES("inorder_needs"), from, into);
  db_.run("UPDATE inorder_journal" MOVES("inorder_journal") " AND verdict IS NULL", from, into);
  db_.run("UPDATE inorder_journal" MOVES("inorder_journal"), from, into);
  db_.run("UPDATE inorder_pending_rows" MOVES("inorder_pending_rows"), from, into);
  db_.run("DELETE FROM inorder_counts WHERE kind IN (?, ?)", from, into);
  db_.run(
      "INSERT INTO inorder_counts SELECT rule, verdict, count(*) FROM inorder_journal"
      " WHERE rule IN (?, ?) AND verdict NOT NULL GROUP BY rule, verdict",
      from, into);
}

}  // namespace inorder::storage
