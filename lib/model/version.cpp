// The bytes of a version are stored, so their form can never change. Each term starts with a tag,
// and is the start of no other term, so comparing the bytes compares the terms in turn.

#include "model/version.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "text/text.hpp"

namespace inorder {
namespace {

/// An integer's tag is this, plus or minus how many bytes follow. Longer numbers are as digits.
constexpr int zero_tag = 0x14;
constexpr int long_tag = 9;
constexpr char text_tag = 0x30;
constexpr char natural_tag = 0x31;

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

std::string sorted_integer(std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  const int size = (static_cast<int>(std::bit_width(number < 0 ? ~bits | 1 : bits)) + 7) / 8;
  std::string sorted(1, static_cast<char>(zero_tag + (number < 0 ? -size : size)));
  append_big_endian(sorted, bits, size);
  return sorted;
}

/// Takes an integer from the front of a version's bytes.
std::int64_t take_integer(std::string_view& bytes) {
  const int tag = bytes.empty() ? long_tag : bytes.front() - zero_tag;
  const auto size = static_cast<std::size_t>(std::abs(tag));
  if (size >= long_tag || size >= bytes.size()) {
    throw Exception(Code::bad_call, "this term of the version is not an integer of 64 signed bits");
  }
  std::uint64_t bits = tag < 0 ? ~std::uint64_t{0} : 0;
  for (const char byte : bytes.substr(1, size)) bits = bits << 8 | static_cast<unsigned char>(byte);
  bytes.remove_prefix(1 + size);
  return static_cast<std::int64_t>(bits);
}

/// A longer run of digits is a greater number.
void append_digits(std::string& sorted, std::string_view digits) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  append_big_endian(sorted, digits.size(), 4);
  sorted += digits;
}

/// A zero ends the text, so the two lowest bytes take two each.
void append_byte(std::string& sorted, char byte) {
  if (byte == 0 || byte == 1)
    (sorted += '\1') += static_cast<char>(byte + 1);
  else
    sorted += byte;
}

}  // namespace

void append_big_endian(std::string& bytes, std::uint64_t number, int size) {
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
}

void Version::add(TermKind kind, std::string_view sorted, std::string_view shown) {
  if (size_ == max_terms) throw Exception(Code::bad_call, "a version has at most four terms");
  if (shown.data() == nullptr) {
    data_ += sorted;
  } else {
    const std::string before = to_string(*this) + (empty() ? "" : ",");
    data_.resize(sorted_size_);
    // The mark keeps even an empty text apart from a version of integers.
    (((data_ += sorted) += '=') += before) += shown;
  }
  longest_term_ = std::max(longest_term_, static_cast<std::uint32_t>(shown.size()));
  sorted_size_ += static_cast<std::uint32_t>(sorted.size());
  kinds_ |= static_cast<std::uint8_t>(static_cast<int>(kind) << (2 * size_++));
}

void Version::push_back(std::int64_t term) {
  if (is_integers()) return add(TermKind::number, sorted_integer(term), {});
  add(TermKind::number, sorted_integer(term), std::to_string(term));
}

void Version::push_back(const NumberTerm& term) {
  const bool negative = term.digits.starts_with('-');
  const std::string_view digits = std::string_view(term.digits).substr(negative ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) {
    throw Exception(Code::bad_call, in_quotes(clip(term.digits, 100)) + " is not a whole number");
  }
  std::int64_t number = 0;
  if (std::from_chars(term.digits.data(), term.digits.data() + term.digits.size(), number).ec ==
      std::errc()) {
    return push_back(number);
  }
  std::string sorted;
  append_digits(sorted, digits);
  const std::string shown = (negative ? "-" : "") + sorted.substr(4);
  if (negative) std::ranges::transform(sorted, sorted.begin(), std::bit_not<char>());
  add(TermKind::number, static_cast<char>(zero_tag + (negative ? -long_tag : long_tag)) + sorted,
      shown);
}

void Version::push_back(const TextTerm& term) {
  std::string sorted(1, text_tag);
  sorted.reserve(term.text.size() + 2);
  for (const char byte : term.text) append_byte(sorted, byte);
  add(TermKind::text, sorted += '\0', term.text);
}

void Version::push_back(const NaturalTerm& term) {
  std::string sorted(1, natural_tag);
  for (auto at = term.text.begin(); at != term.text.end();) {
    const auto end = std::find_if_not(at, term.text.end(), is_digit);
    if (end == at) {
      append_byte(sorted, *at++);
    } else {
      append_digits(sorted += '0', {std::exchange(at, end), end});
    }
  }
  add(TermKind::natural, sorted += '\0', term.text);
}

std::int64_t Version::front() const {
  std::string_view rest = bytes();
  return empty() ? 0 : take_integer(rest);
}

std::vector<std::int64_t> Version::terms() const {
  std::vector<std::int64_t> all;
  for (std::string_view rest = bytes(); !rest.empty();) all.push_back(take_integer(rest));
  return all;
}

std::string to_string(const Version& version) {
  if (!version.is_integers()) return version.data_.substr(version.sorted_size_ + 1);
  std::string text;
  for (std::string_view rest = version.bytes(); !rest.empty();) {
    if (!text.empty()) text += ',';
    text += std::to_string(take_integer(rest));
  }
  return text;
}

namespace detail {

std::string VersionCodec::pack(const Version& version) {
  if (version.is_integers()) return {};
  return std::string{static_cast<char>(version.size_), static_cast<char>(version.kinds_)}.append(
      version.bytes());
}

std::optional<Version> VersionCodec::unpack(std::string_view shown, std::string_view packed) {
  Version version;
  if (!packed.empty()) {
    if (packed.size() < 3 || packed[0] < 1 || std::cmp_greater(+packed[0], Version::max_terms))
      return std::nullopt;
    version.size_ = static_cast<std::uint8_t>(packed[0]);
    version.kinds_ = static_cast<std::uint8_t>(packed[1]);
    version.sorted_size_ = static_cast<std::uint32_t>(packed.size() - 2);
    ((version.data_ = packed.substr(2)) += '=') += shown;
    return version;
  }
  for (std::size_t at = 0; at < shown.size();) {
    std::int64_t term = 0;
    const auto [end, error] = std::from_chars(shown.data() + at, shown.data() + shown.size(), term);
    if (error != std::errc() || version.size() == Version::max_terms) return std::nullopt;
    version.push_back(term);
    at = static_cast<std::size_t>(end - shown.data()) + 1;
  }
  return version;
}

}  // namespace detail

std::optional<std::int64_t> number_in(const Version& version) {
  return version.size() == 1 && version.is_integers() ? std::optional(version.front())
                                                      : std::nullopt;
}

bool are_comparable(const Version& a, const Version& b) {
  for (std::size_t term = 0; term < a.size(); ++term) {
    if (a.kind(term) != b.kind(term)) return false;
  }
  return a.size() == b.size();
}

}  // namespace inorder
