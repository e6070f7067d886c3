#include "command.hpp"

#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <utility>

#include "inorder/rules_file.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

template <class T>
T value_of(std::string_view name, const Result<T>& parsed) {
  if (!parsed) refuse(fmt::format("{}: {}", name, parsed.error().message));
  return parsed.value();
}

}  // namespace

Exit exit_for(Code code) {
  return code == Code::bad_call || code == Code::bad_rules ? Exit::wrong_call : Exit::unusable;
}

void refuse(const std::string& message) { throw Exception(Code::bad_call, message); }

Argument db_argument() {
  return {.name = "DB", .help = "The store: an SQLite file", .required = true};
}

Argument rules_argument(bool required) {
  return {.name = "--rules",
          .value = "FILE",
          .help = required ? "The rules file" : "Also run what becomes due, with this rules file",
          .required = required};
}

Call::Call(Values values) : values_(std::move(values)) {
  // An empty value is nearly always a shell variable that was never set.
  for (const auto& [name, given] : values_) {
    for (const std::string& value : given) {
      if (value.empty()) refuse(fmt::format("{} is empty", name));
    }
  }
  if (has("--now")) now_ = value_of("--now", parse_time(text("--now")));
}

std::string Call::text(std::string_view name) const {
  const std::vector<std::string> given = texts(name);
  return given.empty() ? std::string() : given.front();
}

std::vector<std::string> Call::texts(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::int64_t> Call::number(std::string_view name, std::int64_t least,
                                         std::int64_t most) const {
  if (!has(name)) return std::nullopt;
  const std::string given = text(name);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), value);
  if (error != std::errc() || end != given.data() + given.size() || value < least || value > most) {
    refuse(fmt::format("{}: '{}' is not a whole number from {} {}", name, given, least,
                       most == INT64_MAX ? "up" : fmt::format("to {}", most)));
  }
  return value;
}

std::optional<Duration> Call::duration(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  return value_of(name, parse_duration(text(name)));
}

Time Call::now() const { return now_ ? *now_ : Time(std::chrono::system_clock::now()); }

std::string Call::suggest(std::string_view verb, std::string_view rest) const {
  const std::string file = text("DB");
  return fmt::format("inorder {} {}{}{}", verb,
                     shell_word(file.starts_with('-') ? "./" + file : file),
                     rest.empty() ? "" : " ", rest);
}

}  // namespace inorder::cli
