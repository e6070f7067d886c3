#include "json.hpp"

#include <fmt/core.h>

#include <cstdint>

#include "text.hpp"

namespace inorder::cli {

namespace {

std::string escape(Character character) {
  const auto code = static_cast<std::uint32_t>(character.valid ? character.code : 0xfffd);
  if (code == '\n') return "\\n";
  if (code == '"' || code == '\\') return {'\\', static_cast<char>(code)};
  if (code <= 0xffff) return fmt::format("\\u{:04x}", code);
  return fmt::format("\\u{:04x}\\u{:04x}", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
}

/// Appends text, with escapes for what does not show, and for quotes if it is not JSON already.
void append_escaped(std::string& json, std::string_view text, bool quotes_too) {
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const bool quote = quotes_too && (text[at] == '"' || text[at] == '\\');
    if (!quote && text[at] >= ' ' && text[at] <= '~') {
      ++at;
      continue;
    }
    const Character character = first_character(text.substr(at));
    if (quote || !character.shows()) {
      json.append(text.substr(copied, at - copied)).append(escape(character));
      copied = at + character.size;
    }
    at += character.size;
  }
  json.append(text.substr(copied));
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t n = 0; n < 3; ++n) {
      bits = bits << 8 | (n < group.size() ? static_cast<std::uint8_t>(group[n]) : 0U);
    }
    for (std::size_t n = 0; n < 4; ++n) {
      text += n <= group.size() ? digits[bits >> (18 - 6 * n) & 63] : '=';
    }
  }
  return text;
}

}  // namespace

std::string json_string(std::string_view text) {
  std::string json = "\"";
  append_escaped(json, text, true);
  json += '"';
  return json;
}

Json& Json::add(std::string_view name, std::string_view text) {
  raw(name, json_string(text));
  return is_utf8(text) ? *this : raw(std::string(name) + "_base64", json_string(base64(text)));
}

Json& Json::add(std::string_view name, Time time) { return add(name, rfc3339(time)); }

Json& Json::add_or_null(std::string_view name, std::string_view text) {
  return text.empty() ? raw(name, "null") : add(name, text);
}

Json& Json::add_or_null(std::string_view name, Ordinal ordinal) {
  return ordinal == 0 ? raw(name, "null") : add(name, ordinal);
}

Json& Json::add_counts(const Counts& counts) {
  for (const Verdict verdict : all_verdicts) add(to_string(verdict), counts[verdict]);
  return *this;
}

Json& Json::raw(std::string_view name, std::string_view value) {
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  text_.append(json_string(name)).append(":");
  append_escaped(text_, value, false);
  text_ += '}';
  return *this;
}

}  // namespace inorder::cli
