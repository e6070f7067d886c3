#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "inorder/result.hpp"
#include "inorder/rule.hpp"
#include "inorder/rule_builder.hpp"

namespace inorder {

/// What a known id with other content means.
enum class OnConflict : std::uint8_t {
  park,       ///< Log it, and park it for a person.
  duplicate,  ///< Trust the id: it is a redelivery.
};

/// One event type or several. At equal versions, the type listed later wins.
struct Types {
  Types(const char* type) : names{type} {}
  Types(std::string type) : names{std::move(type)} {}
  Types(std::initializer_list<std::string> types) : names(types) {}
  Types(std::vector<std::string> types) : names(std::move(types)) {}

  std::vector<std::string> names;
};

/// Why a set of rules is refused.
struct RuleFault {
  std::string rule{};
  std::string setting{};  ///< The setting at fault, as the rules file spells it.
  std::string message{};  ///< What is wrong, and what to write instead.
};

/// How ids are made. A name that starts with `content` says that they are made from content.
struct IdScheme {
  std::string name{};
  std::string was{};
};

/// The rules of one process. An event's rules run in the order declared.
///
///     rules.on<Edit>("edit", decode_edit)
///         .key([](const Edit& e) { return inorder::key("edit", e.chat, e.message); })
///         .after([](const Edit& e) { return inorder::key("message", e.chat, e.message); })
///         .latest(&Edit::edited_at)
///         .apply([](inorder::Transaction& tx, const Edit& e) { tx.exec(...); });
class Rules {
 public:
  /// Starts a rule, which `apply` finishes. `decode` takes a `const Event&` and returns `T` or
  /// `Result<T>`; if it fails, the event is parked as invalid.
  template <class T, class Decode>
  RuleBuilder<T> on(Types types, Decode decode) {
    return RuleBuilder<T>(list_, std::move(types.names), std::move(decode));
  }

  /// Starts a rule on the event itself, with no decoding.
  RuleBuilder<Event> on(Types types) {
    return on<Event>(std::move(types), [](const Event& event) { return event; });
  }

  void add(Rule rule) { list_.push_back(std::move(rule)); }

  /// Gives the named rule this handler in place of its own: C++ for a rule from a rules file.
  /// The handler returns nothing or a `Result<>`, and finds its event in `Transaction::event`.
  template <std::invocable<Transaction&> Handler>
  Result<> handle(std::string_view name, Handler handler) {
    return attempt([&] {
      named(name).only_execs = false;
      named(name).handle = [handler = std::move(handler)](Transaction& tx, const Claim&) mutable {
        detail::call(handler, tx);
      };
    });
  }

  /// Gives each event that has no id a digest of its type and payload as one.
  void identify_by_content() { ids_from_content_ = true; }
  /// Says what of a payload is its content, where different bytes can mean the same: JSON with its
  /// members in another order, say. It tells a duplicate from a conflict, and ids from content are
  /// made of it. It must give the same answer each time, and should not throw. The store keeps
  /// `name`, so that a program with no rules can tell which function to use.
  void content_by(std::function<std::string(const Event&)> content, std::string name = {}) {
    content_ = std::move(content);
    content_name_ = std::move(name);
  }
  /// Names the way in which `read_again_by` makes ids. If a store has had another, and an event in
  /// its log would now get another id, opening is refused unless `was` names that other way.
  void name_ids(IdScheme scheme) { id_scheme_ = std::move(scheme); }
  /// Lets `retry` try again to read input that was parked as unreadable. It is given the payload
  /// and the meta that were stored, and returns the events in them, or throws if it still cannot.
  /// They are logged as new, and the input is discarded.
  void read_again_by(std::function<std::vector<Event>(const Event& stored)> read) {
    read_again_ = std::move(read);
  }
  void on_conflict(OnConflict meaning) { on_conflict_ = meaning; }

  /// The first reason why `Store::open` would refuse these rules, if there is one.
  [[nodiscard]] std::optional<RuleFault> find_fault() const;

  [[nodiscard]] const std::vector<Rule>& list() const { return list_; }
  [[nodiscard]] bool ids_from_content() const { return ids_from_content_; }
  [[nodiscard]] OnConflict on_conflict() const { return on_conflict_; }

  [[nodiscard]] const IdScheme& id_scheme() const { return id_scheme_; }
  [[nodiscard]] const std::string& content_name() const { return content_name_; }
  [[nodiscard]] const std::function<std::string(const Event&)>& content() const { return content_; }
  [[nodiscard]] const std::function<std::vector<Event>(const Event&)>& read_again() const {
    return read_again_;
  }

 private:
  Rule& named(std::string_view name);

  std::vector<Rule> list_;
  std::function<std::string(const Event&)> content_;
  std::function<std::vector<Event>(const Event&)> read_again_;
  std::string content_name_;
  IdScheme id_scheme_;
  bool ids_from_content_ = false;
  OnConflict on_conflict_ = OnConflict::park;
};

}  // namespace inorder
