#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "db/connection.hpp"
#include "model/state.hpp"

namespace inorder::storage {

struct StoredRule {
  std::string name{};
  std::string ordering{};
  std::string waiting{};  ///< The settings that decide how long its events wait, and for what.
  bool current = false;
  bool seeded = false;  ///< Its seed has run.
  bool tombstone = false;
  std::string ids{};      ///< See `Rules::name_ids`.
  std::string content{};  ///< See `Rules::content_by`.

  friend bool operator==(const StoredRule&, const StoredRule&) = default;
};

/// `inorder_rules`.
class RuleNames {
 public:
  explicit RuleNames(db::Connection& db) : db_(db) {}

  const std::map<RuleId, StoredRule>& all();

  /// For the whole event, one with an empty name.
  const StoredRule& at(RuleId rule);
  std::optional<RuleId> named(std::string_view name);

  /// Adds it, or replaces the one of that name. It writes nothing if there is no change.
  RuleId put(const StoredRule& rule);
  void rename(RuleId rule, std::string_view name);
  void mark_seeded(RuleId rule);

  // These need all that is written behind to have been written.

  /// True if it holds a key of its own making.
  bool has_watermarks(RuleId rule);
  /// Gives one rule's verdicts and keys to another, except for events on which both have ruled.
  void merge(RuleId from, RuleId into);

  void forget() { loaded_ = false; }

 private:
  db::Connection& db_;
  std::map<RuleId, StoredRule> rules_;
  bool loaded_ = false;
};

}  // namespace inorder::storage
