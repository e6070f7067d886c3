#include "text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <utility>

namespace inorder::cli {

namespace {

std::string hex_escapes(std::string_view bytes) {
  std::string escapes;
  for (const char byte : bytes)
    escapes += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(byte));
  return escapes;
}

std::string escape(Character character, std::string_view bytes) {
  if (bytes == "\n") return "\\n";
  if (bytes == "\r") return "\\r";
  if (bytes == "\t") return "\\t";
  if (character.size == 1) return hex_escapes(bytes);
  const auto code = static_cast<std::uint32_t>(character.code);
  return code > 0xffff ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code);
}

/// Unsigned, since two times may be further apart than a `Duration` can say.
std::string readable_span(std::uint64_t nanoseconds) {
  constexpr std::uint64_t second = 1'000'000'000;
  constexpr std::array<std::pair<std::uint64_t, std::string_view>, 7> units{{{86'400 * second, "d"},
                                                                             {3'600 * second, "h"},
                                                                             {60 * second, "m"},
                                                                             {second, "s"},
                                                                             {1'000'000, "ms"},
                                                                             {1'000, "us"},
                                                                             {1, "ns"}}};
  for (std::size_t at = 0; at < units.size(); ++at) {
    const auto [size, name] = units[at];
    if (nanoseconds < size) continue;
    std::string text = fmt::format("{}{}", nanoseconds / size, name);
    if (size > second && nanoseconds % size >= units[at + 1].first) {
      text += fmt::format(" {}{}", nanoseconds % size / units[at + 1].first, units[at + 1].second);
    }
    return text;
  }
  return "0s";
}

std::string to_the_second(Time time, char separator) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const auto day = std::chrono::floor<std::chrono::days>(second);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(second - day);
  return fmt::format("{}-{:02}-{:02}{}{:02}:{:02}:{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     separator, clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count());
}

}  // namespace

bool Character::shows() const {
  // The joiners U+200C and U+200D are left alone: scripts and emoji are spelt with them.
  constexpr std::array<std::pair<char32_t, char32_t>, 12> hidden{{{0x00, 0x1f},
                                                                  {0x7f, 0x9f},
                                                                  {0xad, 0xad},
                                                                  {0x061c, 0x061c},
                                                                  {0x180e, 0x180e},
                                                                  {0x200b, 0x200b},
                                                                  {0x200e, 0x200f},
                                                                  {0x2028, 0x202e},
                                                                  {0x2060, 0x206f},
                                                                  {0xfeff, 0xfeff},
                                                                  {0xfff9, 0xfffb},
                                                                  {0xe0000, 0xe007f}}};
  if (!valid) return false;
  if (code >= ' ' && code <= '~') return true;
  return std::ranges::none_of(
      hidden, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

Character first_character(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return {lead, 1, true};
  if (size == 1 || size > 4 || size > text.size()) return {};
  char32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  if (code < least[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return {};
  return {code, size, true};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!character.valid) return false;
    text.remove_prefix(character.size);
  }
  return true;
}

std::string printable(std::string_view text, std::size_t most) {
  std::string safe;
  for (std::size_t count = 0; !text.empty(); ++count) {
    if (count == most) return safe + "...";
    const Character character = first_character(text);
    const std::string_view bytes = text.substr(0, character.size);
    safe += character.shows() ? std::string(bytes) : escape(character, bytes);
    text.remove_prefix(character.size);
  }
  return safe;
}

std::string printable_lines(std::string_view text, std::string_view indent) {
  std::string safe;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    safe.append(printable(text.substr(0, end))).append("\n").append(indent);
    text.remove_prefix(end + 1);
  }
  return safe + printable(text);
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@+";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) {
    return std::string(text);
  }
  // Only $'...' can spell what does not show. Bytes, unlike \u, are the same in every locale.
  const bool shows = printable(text) == text;
  std::string word = shows ? "'" : "$'";
  while (!text.empty()) {
    const Character character = first_character(text);
    const std::string_view bytes = text.substr(0, character.size);
    if (shows) {
      word += bytes == "'" ? "'\\''" : bytes;
    } else {
      const bool stays = character.shows() && bytes != "'" && bytes != "\\" && bytes != "!";
      word += stays ? std::string(bytes) : hex_escapes(bytes);
    }
    text.remove_prefix(character.size);
  }
  return word + "'";
}

std::string grouped(std::int64_t number) {
  std::string digits = std::to_string(number);
  const std::size_t sign = number < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string readable(Time time) { return to_the_second(time, ' '); }

std::string rfc3339(Time time) {
  constexpr std::int64_t second = 1'000'000'000;
  const std::int64_t part = (time.time_since_epoch().count() % second + second) % second;
  std::string fraction = part == 0 ? "" : fmt::format(".{:09}", part);
  while (fraction.ends_with("000")) fraction.resize(fraction.size() - 3);
  return to_the_second(time, 'T') + fraction + "Z";
}

std::string readable(Duration duration) {
  const auto count = static_cast<std::uint64_t>(duration.count());
  return duration < Duration::zero() ? "-" + readable_span(-count) : readable_span(count);
}

std::string relative(Time time, Time now) {
  const auto then = static_cast<std::uint64_t>(time.time_since_epoch().count());
  const auto present = static_cast<std::uint64_t>(now.time_since_epoch().count());
  if (time == now) return "now";
  return time < now ? readable_span(present - then) + " ago"
                    : "in " + readable_span(then - present);
}

}  // namespace inorder::cli
