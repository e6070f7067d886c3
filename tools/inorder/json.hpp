#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "inorder/event.hpp"
#include "inorder/verdict.hpp"

namespace inorder::cli {

/// A JSON string that is valid whatever the bytes: those that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

/// The array of `convert(item)` for each item. `convert` returns JSON text, or a `Json`.
template <class Items, class Convert>
std::string json_array(const Items& items, Convert convert) {
  std::string array = "[";
  for (const auto& item : items) {
    if (array.size() > 1) array += ',';
    array += std::string(convert(item));
  }
  return array + "]";
}

/// A JSON object on one line, safe for a terminal too: `print_line(Json().add("events", 3))`.
/// It holds text, not a tree, so that a payload passes through with its numbers as they were
/// written. Names are the program's own words, and are not escaped.
class Json {
 public:
  /// Text that is not UTF-8 also gets a member `NAME_base64`, which has it exactly.
  Json& add(std::string_view name, std::string_view text);
  Json& add(std::string_view name, Time time);  ///< As RFC 3339.
  Json& add(std::string_view name, const decltype(Event::meta)& fields);
  Json& add(std::string_view name, const Json& object) { return raw(name, object); }

  template <std::integral Number>
  Json& add(std::string_view name, Number number) {
    if constexpr (std::same_as<Number, bool>) {
      return raw(name, number ? "true" : "false");
    } else {
      return raw(name, std::to_string(number));
    }
  }

  template <class T>
  Json& add(std::string_view name, const std::optional<T>& maybe) {
    return maybe ? add(name, *maybe) : raw(name, "null");
  }

  /// Null for empty text, and for 0.
  Json& add_or_null(std::string_view name, std::string_view text);
  Json& add_or_null(std::string_view name, Ordinal ordinal);

  /// One member for each verdict.
  Json& add_counts(const Counts& counts);

  /// `value` is JSON already: valid, and on one line.
  Json& raw(std::string_view name, std::string_view value);

  operator std::string_view() const { return text_; }

 private:
  std::string text_ = "{}";
};

}  // namespace inorder::cli
