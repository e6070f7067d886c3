#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "inorder/event.hpp"
#include "inorder/result.hpp"

namespace inorder {

/// Appends one part to a key, after a `:` unless it is the first. Escapes `:` and `\` with `\`.
/// Throws if the part is empty, since that is nearly always a field that was never filled in.
void append_key_part(std::string& key, std::string_view part);

template <std::integral Number>
void append_key_part(std::string& key, Number part) {
  append_key_part(key, std::to_string(part));
}

/// Builds a key from text and integers: `key("edit", "c1", 1002)` is `edit:c1:1002`.
/// Different parts never give the same key, except that 1002 and "1002" are one.
template <class... Parts>
std::string key(const Parts&... parts) {
  std::string built;
  (append_key_part(built, parts), ...);
  return built;
}

namespace detail {

template <class T>
  requires std::integral<T> || std::is_enum_v<T>
std::int64_t term(T number) {
  if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(std::int64_t)) {
    if (!std::in_range<std::int64_t>(number)) {
      throw Exception(Code::bad_call, std::to_string(number) + " does not fit 64 signed bits");
    }
  }
  return static_cast<std::int64_t>(number);
}

template <std::integral Count, class Unit>
std::int64_t term(std::chrono::sys_time<std::chrono::duration<Count, Unit>> time) {
  using Given = std::chrono::duration<std::int64_t, Unit>;
  constexpr Given least = std::chrono::duration_cast<Given>(Duration::min());
  constexpr Given most = std::chrono::duration_cast<Given>(Duration::max());
  const Given given = time.time_since_epoch();
  if (given < least || given > most) {
    throw Exception(Code::bad_call, "the time is outside the years 1678 to 2261");
  }
  return Duration(given).count();
}

template <class T>
concept Term = requires(T value) { term(value); };

}  // namespace detail

/// Up to four 64-bit terms, compared left to right. A time counts as Unix nanoseconds.
class Version {
 public:
  static constexpr std::size_t max_terms = 4;

  Version() = default;

  template <detail::Term... Terms>
    requires(sizeof...(Terms) >= 1 && sizeof...(Terms) <= max_terms)
  Version(Terms... terms) : terms_{detail::term(terms)...}, size_(sizeof...(Terms)) {}

  void push_back(std::int64_t term) {
    terms_.at(size_) = term;
    ++size_;
  }

  [[nodiscard]] std::span<const std::int64_t> terms() const { return {terms_.data(), size_}; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::int64_t front() const { return terms_[0]; }

  friend auto operator<=>(const Version&, const Version&) = default;

 private:
  std::array<std::int64_t, max_terms> terms_{};
  std::size_t size_ = 0;
};

/// The terms with commas between them, as SQL shows them.
std::string to_string(const Version& version);

}  // namespace inorder
