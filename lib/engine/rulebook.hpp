#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "decide/ties.hpp"
#include "inorder/rules.hpp"
#include "storage/storage.hpp"
#include "text/text.hpp"

namespace inorder::engine {

/// One of this process's rules, and its number in the store.
struct BoundRule : Rule {
  RuleId id = whole_event;
  std::size_t position = 0;
  std::string ordering{};
  RuleId window_turn = 0;
};

/// The text that a stored rule built its keys from. Empty if it had none.
std::string_view key_template_of(const storage::StoredRule& rule);

/// This process's rules.
class Rulebook {
 public:
  /// The rules must have no fault.
  explicit Rulebook(const Rules& rules);

  /// Finds the rules' numbers. False if the store has first to be told of them, by `enrol`.
  bool recognise(storage::Storage& storage);
  /// Throws `Code::bad_rules` if a rule would lose its watermarks by a change of its key, or
  /// its events' redeliveries by a change of ids.
  void enrol(storage::Storage& storage);
  /// Enrols again if the file numbers the rules otherwise now, as it may after a restore.
  void follow_file(storage::Storage& storage);

  [[nodiscard]] std::span<const BoundRule> all() const { return rules_; }

  /// Null if this process lacks the rule.
  [[nodiscard]] const BoundRule* find(RuleId id) const;

  /// True if this process can do the pending work of a rule, or of whole events.
  [[nodiscard]] bool serves(RuleId id) const {
    return !stands_aside && (id == whole_event ? !rules_.empty() : find(id) != nullptr);
  }

  /// Sorts the verdicts of one event: the whole event's, then ours as declared, then the others.
  [[nodiscard]] std::size_t rank(RuleId id) const;

  /// The rules that list a type, as declared. Valid until it is asked of another type.
  std::span<const BoundRule* const> for_type(std::string_view type);

  [[nodiscard]] decide::Contender contender(const BoundRule& rule, const Event& event,
                                            Ordinal ordinal) const;

  /// The event with its content, as `Rules::content_by` gives that, for its payload. Nothing if
  /// that is the same.
  [[nodiscard]] std::optional<Event> by_content(const Event& event) const;
  /// Their types and ids are not compared.
  [[nodiscard]] bool have_same_content(const Event& a, const Event& b) const;

  const bool ids_from_content;
  const IdScheme id_scheme;
  const OnConflict on_conflict;
  const std::function<std::vector<Event>(const Event&)> read_again;

  /// In a rebuild: due work is done where another store's timeline has it, and nowhere else.
  bool follows_timeline = false;
  /// In a rebuild: how a rule settled a tie between two events, before either was erased.
  std::function<std::optional<decide::Contest>(const Rule&, Ordinal earlier, Ordinal later)>
      past_tie;
  /// While a rebuild repeats what a process with no rules did.
  bool stands_aside = false;

 private:
  /// What the store is to have of a rule, given what it has.
  [[nodiscard]] storage::StoredRule stored(const BoundRule& rule,
                                           const storage::StoredRule& before) const;

  std::string content_name_;
  std::function<std::string(const Event&)> content_;
  std::vector<BoundRule> rules_;
  std::vector<const BoundRule*> by_id_;
  TextMap<std::vector<const BoundRule*>> by_type_;
};

}  // namespace inorder::engine
