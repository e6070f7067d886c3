#include "source.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "inorder/rules_file.hpp"
#include "input_start.hpp"
#include "os/files.hpp"
#include "policy_settings.hpp"

namespace inorder::rules_file {

namespace {

using Type = Node::Type;

constexpr std::size_t largest_file = std::size_t{64} << 20;

/// What to do about a line that is not TOML, for the slips that people make most.
std::string syntax_advice(std::string_view line, std::string_view error) {
  const auto has = [&](std::string_view text) { return line.find(text) != std::string_view::npos; };
  const std::size_t equals = line.find('=');
  const std::string_view value = has("=") ? trimmed(line.substr(equals + 1)) : "";
  if (has("\u201C") || has("\u201D") || has("\u2018") || has("\u2019")) {
    return "write straight quotes (\") in place of the curly ones";
  }
  if (has("\u00A0")) return "write a plain space in place of the no-break space";
  if (has("\r")) return "save the file with LF or CRLF line ends";
  if (line.starts_with("```")) return "remove the ``` lines around the rules";
  if (line == "[rule]") return "start each rule with [[rule]]";
  if (error.find("redefine") != std::string_view::npos) return "keep one of the two";
  if (line.starts_with('{')) return "this looks like events, not rules";
  if (line.starts_with("//") || line.starts_with("--")) return "start a comment with #";
  if (!has("=") && has(":")) return "write a setting as name = \"value\"";
  if (value == "True" || value == "False") return "write " + lower_case(value);
  if (!value.empty() && value.find_first_of("\"'[") == std::string_view::npos) {
    return "if this is text, put it in quotes: " + quote(trimmed(value.substr(0, value.find('#'))));
  }
  if (std::ranges::count(value, '"') == 1) return R"(close the quote, or use """ for many lines)";
  if (has("\\")) return "use 'single quotes' around text that holds a backslash";
  return {};
}

std::string unknown_advice(const std::string& name, const std::vector<std::string>& settings) {
  const std::array<std::pair<const char*, const std::vector<std::string>*>, 4> tables{
      {{"[[rule]]", &rule_settings()},
       {"[events]", &events_settings},
       {"[database]", &database_settings},
       {"[limits]", &limits_settings}}};
  if (name == "type" && &settings == &rule_settings()) return "a rule names its types with `on`";
  for (const auto& [header, known] : tables) {
    if (std::ranges::count(*known, name) > 0) return std::string("move it under ") + header;
  }
  const std::string likely = nearest(name, settings);
  return likely.empty() ? "here you can set " + one_of(settings) : "did you mean `" + likely + "`?";
}

}  // namespace

const std::vector<std::string> file_settings{"events", "fields", "database",
                                             "limits", "rule",   "source"};
const std::vector<std::string> events_settings{"type", "id",          "id_was",
                                               "each", "on_conflict", "external_keys"};
const std::vector<std::string> database_settings{
    "migrations", "keep", "keep_ids", "linger", "foreign_keys", "handler_timeout", "grace"};
const std::vector<std::string> limits_settings{"event_bytes", "body_bytes", "depth", "name_bytes",
                                               "prerequisites"};

const std::vector<std::string>& rule_settings() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> names{"on",         "name",       "when",       "key",      "after",
                                   "latest",     "highest",    "rank",       "sequence", "through",
                                   "sql",        "was",        "key_was",    "seed",     "wait_for",
                                   "wait_until", "erase_keys", "forget_keys"};
    for (const PolicySetting& setting : policy_settings()) names.emplace_back(setting.name);
    return names;
  }();
  return all;
}

std::string read_text_file(const std::filesystem::path& file) {
  const auto refuse = [&](std::string_view why) {
    throw Exception(Code::bad_rules, "cannot read " + os::utf8(file) + ": " + std::string(why));
  };
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(os::open_to_read(file), close);
  if (!stream) refuse(std::generic_category().message(errno));
  std::string text;
  std::array<char, 16384> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), stream.get())) {
    text.append(block.data(), size);
    if (const auto why = why_not_text(text); !why.empty()) refuse(why);
    if (text.size() > largest_file) refuse("it is larger than 64 MiB");
  }
  if (std::ferror(stream.get()) != 0) refuse(std::generic_category().message(errno));
  // A checkout with other line ends must not count as a change to a migration.
  std::size_t size = 0;
  for (std::size_t i = text.starts_with(byte_order_mark) ? 3 : 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[size++] = text[i];
  }
  text.resize(size);
  return text;
}

const Node* find(const Node& table, std::string_view name) {
  const auto found = std::ranges::find(table.children, name, &Node::name);
  return found == table.children.end() ? nullptr : &*found;
}

std::span<const Node> items(const Node* node) {
  if (node == nullptr) return {};
  return node->type == Type::list ? std::span(node->children) : std::span(node, 1);
}

Source::Source(std::string_view text, std::filesystem::path name)
    : text_(text), name_(std::move(name)) {
  try {
    root_ = parse_toml(text);
  } catch (const Mistake& mistake) {
    const std::string advice = syntax_advice(line(mistake.offset), mistake.what());
    refuse_line(mistake.offset, "this is not valid TOML" + (advice.empty() ? "" : ": " + advice) +
                                    " (" + mistake.what() + ")");
  }
}

std::string_view Source::line(std::size_t number) const {
  std::string_view rest = text_;
  take(rest, byte_order_mark);
  for (; number > 1; --number) {
    const std::size_t end = rest.find('\n');
    if (end == std::string_view::npos) return {};
    rest.remove_prefix(end + 1);
  }
  return trimmed(rest.substr(0, rest.find('\n')));
}

void Source::refuse_line(std::size_t number, const std::string& why) const {
  const std::string at = std::to_string(number);
  std::string message = os::utf8(name_) + ":" + at + ": " + why;
  if (!line(number).empty()) message += "\nline " + at + ": " + excerpt(line(number));
  throw Exception(Code::bad_rules, message);
}

void Source::refuse(const Node& at, const std::string& why, std::size_t offset) const {
  if (at.type != Type::text || at.last_line <= at.line) refuse_line(at.line, why);
  // Counted from the end, since TOML drops a line break that follows the opening quotes.
  const std::string_view rest = std::string_view(at.text).substr(std::min(offset, at.text.size()));
  const auto below = static_cast<std::size_t>(std::ranges::count(rest, '\n'));
  refuse_line(at.last_line - std::min(below, at.last_line - at.line), why);
}

void Source::require_table(const Node& table) const {
  if (table.type == Type::table) return;
  refuse(table, "`" + table.name + "` must be a table: write [" + table.name + "]");
}

void Source::check_table(const Node& table, const std::vector<std::string>& settings) const {
  require_table(table);
  for (const Node& setting : table.children) {
    if (std::ranges::count(settings, setting.name) > 0) continue;
    refuse(setting, "unknown setting `" + excerpt(setting.name) +
                        "`: " + unknown_advice(setting.name, settings));
  }
}

std::span<const Node> Source::tables(const std::string& name) const {
  const Node* list = find(root_, name);
  const std::string advice = "start each " + name + " with [[" + name + "]], in double brackets";
  for (const Node& table : items(list)) {
    if (list->type != Type::list || table.type != Type::table) refuse(table, advice);
  }
  return items(list);
}

const std::string& Source::text(const Node& node) const {
  if (node.type == Type::list) refuse(node, "`" + node.name + "` takes one text, not a list");
  if (node.type != Type::text) refuse(node, "`" + node.name + "` must be text: put it in quotes");
  return node.text;
}

bool Source::boolean(const Node& node) const {
  if (node.type != Type::boolean) {
    refuse(node, "`" + node.name + "` must be true or false, with no quotes");
  }
  return node.integer != 0;
}

std::int64_t Source::integer(const Node& node) const {
  if (node.type != Type::integer) {
    refuse(node, "`" + node.name + "` must be a whole number, with no quotes" +
                     (node.name == "first" ? R"(, or "any" or "snapshot")" : ""));
  }
  return node.integer;
}

Duration Source::duration(const Node& node) const {
  if (node.type != Type::text) {
    const std::string count = node.type == Type::integer ? std::to_string(node.integer) : "5";
    refuse(node, "`" + node.name + "` must be a duration, with a unit and in quotes, as in " +
                     quote(count + "s"));
  }
  const Result<Duration> read = parse_duration(node.text);
  if (!read) refuse(node, "`" + node.name + "`: " + read.error().message);
  return read.value();
}

std::size_t Source::choice(const Node& node, const std::vector<std::string>& words) const {
  const auto found = std::ranges::find(words, node.text);
  if (found != words.end()) return found - words.begin();
  std::vector<std::string> shown(words.size());
  std::ranges::transform(words, shown.begin(), quote);
  const std::string likely = nearest(node.text, words);
  refuse(node, "`" + node.name + "` must be " + one_of(shown) +
                   (likely.empty() ? "" : ": did you mean " + quote(likely) + "?"));
}

}  // namespace inorder::rules_file
