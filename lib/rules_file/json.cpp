// The only file that includes simdjson. Its On-Demand reader keeps numbers as they were written,
// but checks only what it is asked for, so the walk visits every value.

#include "json.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

#include "os/per_thread.hpp"
#include "text/text.hpp"

namespace inorder::rules_file {

namespace {

namespace ondemand = simdjson::ondemand;

struct Malformed {
  simdjson::error_code code;
};

void check(simdjson::error_code code) {
  if (code == simdjson::MEMALLOC) throw std::bad_alloc();
  if (code != simdjson::SUCCESS) throw Malformed{code};
}

template <class T>
T got(simdjson::simdjson_result<T> result) {
  T value{};
  check(std::move(result).get(value));
  return value;
}

/// The buffers that one thread keeps from event to event.
class Parser {
 public:
  ondemand::document open(std::string_view json) {
    if (padded_.size() < json.size() + simdjson::SIMDJSON_PADDING) {
      const std::size_t room = json.size() + json.size() / 8 + 1024;
      check(parser_.allocate(room + simdjson::SIMDJSON_PADDING, deepest_json + 8));
      padded_.resize(room + simdjson::SIMDJSON_PADDING);
    }
    json.copy(padded_.data(), json.size());
    // simdjson looks past the end of a text that is cut short, where an old `}` would close it.
    std::memset(padded_.data() + json.size(), 0, simdjson::SIMDJSON_PADDING);
    text_ = {padded_.data(), json.size()};
    return got(parser_.iterate(padded_.data(), json.size(), padded_.size()));
  }

  /// The open document's text from `start` on.
  [[nodiscard]] std::string_view from(const char* start) const {
    return text_.substr(std::min<std::size_t>(start - text_.data(), text_.size()));
  }

 private:
  ondemand::parser parser_;
  std::string padded_;
  std::string_view text_;
};

Parser& this_threads_parser() {
  thread_local os::PerThread<Parser> parser;
  return parser.get();
}

void minify(std::string_view json, std::string& minified) {
  minified.resize(json.size() + simdjson::SIMDJSON_PADDING);
  std::size_t size = 0;
  const simdjson::error_code code =
      simdjson::minify(json.data(), json.size(), minified.data(), size);
  minified.resize(size);
  check(code);
}

/// `rest` follows the opening quote of a string that is known to be closed.
bool has_valid_escapes(const char* rest) {
  constexpr std::string_view hex = "0123456789abcdefABCDEF";
  for (; *rest != '"'; ++rest) {
    if (*rest != '\\') continue;
    if (std::string_view(R"("\/bfnrtu)").find(*++rest) == std::string_view::npos) return false;
    if (*rest == 'u' && std::string_view(rest + 1, 4).find_first_not_of(hex) != hex.npos) {
      return false;
    }
  }
  return true;
}

/// Half of a surrogate pair is valid JSON, which JavaScript writes when it cuts an emoji in two,
/// but it is not text.
Value string_value(simdjson::simdjson_result<std::string_view> text, const char* raw) {
  if (text.error() == simdjson::STRING_ERROR && has_valid_escapes(raw)) {
    return {Kind::fault, "holds half of a surrogate pair"};
  }
  return {Kind::string, got(std::move(text))};
}

Value name_of(ondemand::field& member) {
  const char* const raw = member.key().raw();
  return string_value(member.unescaped_key(), raw);
}

/// Reads a value, but does not enter an array or an object.
Value glance(ondemand::value& value) {
  const std::string_view token = trimmed(value.raw_json_token());
  if (token.starts_with('"')) return string_value(value.get_string(), token.data() + 1);
  if (token.starts_with('{')) return {Kind::object, "{...}"};
  if (token.starts_with('[')) return {Kind::array, "[...]"};
  if (is_json_number(token)) return {Kind::number, token};
  if (token == "true" || token == "false") return {Kind::boolean, token};
  if (token == "null") return {Kind::null, token};
  throw Malformed{simdjson::INCORRECT_TYPE};
}

/// Strings that paths step into. They are read once the parser is free again.
using InnerTexts = std::vector<std::pair<Slot, std::string>>;

class Walk {
 public:
  Walk(ondemand::document& document, const Paths& paths, std::size_t most_depth, Fields& fields,
       InnerTexts& inner)
      : document_(document),
        paths_(paths),
        most_depth_(most_depth),
        fields_(fields),
        inner_(inner) {}

  /// Reads the whole document, an object or an array, as the value of `slot`.
  void all(bool is_object, Slot slot, const Meta* hiding = nullptr) {
    if (is_object) {
      members(got(document_.get_object()), slot, true, 1, hiding);
    } else {
      elements(got(document_.get_array()), slot, true, 1);
    }
    if (document_.current_location().error() == simdjson::SUCCESS) check(simdjson::TAPE_ERROR);
  }

 private:
  /// `wanted` is false once the walk has left the tree of paths.
  void members(ondemand::object object, Slot slot, bool wanted, std::size_t depth,
               const Meta* hiding = nullptr) {
    for (auto each : object) {
      ondemand::field member = got(each);
      const Value name = name_of(member);
      const bool is_seen = name.kind == Kind::string && !(hiding && hiding->contains(name.text));
      visit(member.value(), wanted && is_seen ? paths_.child(slot, name.text) : Paths::root, depth);
    }
  }

  void elements(ondemand::array array, Slot slot, bool wanted, std::size_t depth) {
    std::size_t index = 0;
    for (auto each : array) {
      ondemand::value element = got(each);
      visit(element, wanted ? paths_.child(slot, std::to_string(index)) : Paths::root, depth);
      ++index;
    }
    if (index == 0 && paths_.is_split(slot)) fields_.has_no_elements = true;
  }

  void visit(ondemand::value& value, Slot slot, std::size_t depth) {
    const char* start = value.raw_json_token().data();
    Value found = glance(value);
    if (found.kind == Kind::object || found.kind == Kind::array) {
      if (depth == most_depth_) throw PastLimit::depth(most_depth_);
      const bool wanted = slot != Paths::root && paths_.has_children(slot);
      if (found.kind == Kind::object) {
        members(got(value.get_object()), slot, wanted, depth + 1);
      } else {
        elements(got(value.get_array()), slot, wanted, depth + 1);
      }
      if (paths_.is_read(slot)) {
        minify({start, got(document_.current_location())}, container_);
        found.text = container_;
      }
    } else if (slot != Paths::root && found.kind == Kind::string && paths_.has_children(slot)) {
      inner_.emplace_back(slot, found.text);
    }
    if (paths_.is_read(slot)) fields_.add(slot, found);
  }

  ondemand::document& document_;
  const Paths& paths_;
  std::size_t most_depth_;
  Fields& fields_;
  InnerTexts& inner_;
  std::string container_;
};

/// A text that is not JSON has no members, so the paths into it find nothing.
void step_into(Slot slot, std::string_view text, const Paths& paths, std::size_t depth,
               Fields& fields) {
  text = trimmed(text);
  if (!text.starts_with('{') && !text.starts_with('[')) return;
  const std::size_t before = fields.size();
  InnerTexts inner;
  try {
    ondemand::document document = this_threads_parser().open(text);
    Walk(document, paths, depth, fields, inner).all(text.starts_with('{'), slot);
  } catch (const Malformed&) {
    return fields.keep_first(before);
  }
  for (const auto& [below, json] : inner) step_into(below, json, paths, depth, fields);
}

void refuse_repeats(const Paths& paths, const Fields& fields) {
  if (fields.given_twice == Paths::root) return;
  throw Mistake("the object has two different values for " + quote(paths.name(fields.given_twice)));
}

std::string explain(simdjson::error_code code) {
  switch (code) {
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8";
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return R"(a string holds a control character: write \t, \n and the like)";
    case simdjson::STRING_ERROR:
      return R"(a string has a wrong \ escape)";
    case simdjson::INCORRECT_TYPE:
      return "a value must be a string in double quotes, a number, true, false or null";
    default:
      return "a comma, a colon, a bracket or a double quote is missing or astray";
  }
}

}  // namespace

PastLimit::PastLimit(std::string_view what, std::size_t limit, std::string_view setting)
    : Mistake(std::string(what) + " the limit of " + std::to_string(limit) + " (" +
              std::string(setting) + " in [limits])") {}

void read_object(std::string_view json, const Paths& paths, std::size_t depth, Fields& fields,
                 const Meta& meta) {
  fields.clear();
  json = trimmed(json);
  if (!json.starts_with('{')) throw Mistake("not a JSON object");
  Parser& parser = this_threads_parser();
  std::string place;
  InnerTexts inner;
  try {
    ondemand::document document = parser.open(json);
    const char* at = nullptr;
    try {
      Walk(document, paths, depth, fields, inner)
          .all(true, Paths::root, meta.empty() ? nullptr : &meta);
    } catch (const Malformed&) {
      if (document.is_alive() && document.current_location().get(at) == simdjson::SUCCESS) {
        place = " near " + std::string(clip(parser.from(at), 30));
        place.resize(std::min(place.size(), place.find_first_of("\r\n")));
      }
      throw;
    }
  } catch (const Malformed& malformed) {
    throw Mistake("not valid JSON" + place + ": " + explain(malformed.code));
  }
  for (const auto& [slot, text] : inner) step_into(slot, text, paths, depth, fields);
  for (const auto& [name, text] : meta) {
    const Slot slot = paths.child(Paths::root, name);
    if (slot != Paths::root) add_value(slot, {Kind::string, text}, paths, depth, fields);
  }
  if (json.size() > large_event) std::exchange(parser, {});
  minify(json, fields.payload);
  refuse_repeats(paths, fields);
}

void add_value(Slot slot, Value value, const Paths& paths, std::size_t depth, Fields& fields) {
  fields.add(slot, value);
  if (value.kind == Kind::fault) {
    for (const Slot below : paths.children(slot)) add_value(below, value, paths, depth, fields);
  } else if (value.kind == Kind::string && paths.has_children(slot)) {
    step_into(slot, value.text, paths, depth, fields);
  }
  refuse_repeats(paths, fields);
}

bool is_json(std::string_view text, std::size_t depth) {
  // Two values, or a value and a member, would fit in one of these wrappings but not in both.
  const std::string value(text);
  try {
    Fields none;
    read_object(R"({"a":)" + value + R"(,"b":[)" + value + "]}", Paths(), depth + 1, none);
    return true;
  } catch (const Mistake&) {
    return false;
  }
}

// simdjson cannot be asked this of a number that is beyond 64 bits.
bool is_json_number(std::string_view text) {
  take(text, "-");
  if (!take(text, "0") && take_digits(text).empty()) return false;
  if (take(text, ".") && take_digits(text).empty()) return false;
  if (take(text, "e") || take(text, "E")) {
    if (!take(text, "+")) take(text, "-");
    if (take_digits(text).empty()) return false;
  }
  return text.empty();
}

std::optional<std::string> unescaped(std::string_view quoted) {
  std::string_view text;
  try {
    ondemand::document document = this_threads_parser().open(quoted);
    text = got(document.get_string());
  } catch (const Malformed&) {
    return std::nullopt;
  }
  return std::string(text);
}

void append_json_string(std::string& json, std::string_view text) {
  constexpr std::string_view special = "\"\\\n\r\t";
  json += '"';
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && c != '"' && c != '\\') {
      json += c;
    } else if (const std::size_t known = special.find(c); known != std::string_view::npos) {
      (json += '\\') += R"("\nrt)"[known];
    } else {
      (json += byte < 16 ? "\\u000" : "\\u001") += "0123456789abcdef"[byte % 16];
    }
  }
  json += '"';
}

void for_each_in(Value container, const std::function<void(std::string_view, Value)>& visit) {
  const auto checked = [](Value value) {
    if (value.kind == Kind::fault) throw Mistake("a string " + std::string(value.text));
    return value;
  };
  ondemand::document document = this_threads_parser().open(container.text);
  if (container.kind == Kind::array) {
    for (auto each : got(document.get_array())) {
      ondemand::value element = got(each);
      visit({}, checked(glance(element)));
    }
    return;
  }
  for (auto each : got(document.get_object())) {
    ondemand::field member = got(each);
    const std::string_view name = checked(name_of(member)).text;
    visit(name, checked(glance(member.value())));
  }
}

}  // namespace inorder::rules_file
