// The only file that includes simdjson. Its On-Demand reader keeps numbers as they were written,
// but checks only what it is asked for, so the walk visits every value.

#include "json.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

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
  thread_local Parser parser;
  return parser;
}

void minify(std::string_view json, std::string& minified) {
  minified.resize(json.size() + simdjson::SIMDJSON_PADDING);
  std::size_t size = 0;
  const simdjson::error_code code =
      simdjson::minify(json.data(), json.size(), minified.data(), size);
  minified.resize(size);
  check(code);
}

/// simdjson cannot be asked this of a number that is beyond 64 bits.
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

/// Reads a value, but does not enter an array or an object.
Value glance(ondemand::value& value) {
  const std::string_view token = trimmed(value.raw_json_token());
  if (token.starts_with('"')) return {Kind::string, got(value.get_string())};
  if (token.starts_with('{')) return {Kind::object, "{...}"};
  if (token.starts_with('[')) return {Kind::array, "[...]"};
  if (is_json_number(token)) return {Kind::number, token};
  if (token == "true" || token == "false") return {Kind::boolean, token};
  if (token == "null") return {Kind::null, token};
  throw Malformed{simdjson::INCORRECT_TYPE};
}

class Walk {
 public:
  Walk(ondemand::document& document, const Paths& paths, std::size_t most_depth, Fields& fields)
      : document_(document), paths_(paths), most_depth_(most_depth), fields_(fields) {}

  /// `wanted` is false once the walk has left the tree of paths.
  void members(ondemand::object object, Slot slot, bool wanted, std::size_t depth) {
    for (auto each : object) {
      ondemand::field member = got(each);
      const std::string_view name = got(member.unescaped_key());
      visit(member.value(), wanted ? paths_.child(slot, name) : Paths::root, depth);
    }
  }

 private:
  void elements(ondemand::array array, Slot slot, bool wanted, std::size_t depth) {
    std::size_t index = 0;
    for (auto each : array) {
      ondemand::value element = got(each);
      visit(element, wanted ? paths_.child(slot, std::to_string(index++)) : Paths::root, depth);
    }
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
    }
    if (paths_.is_read(slot)) fields_.add(slot, found);
  }

  ondemand::document& document_;
  const Paths& paths_;
  std::size_t most_depth_;
  Fields& fields_;
  std::string container_;
};

std::string explain(simdjson::error_code code) {
  switch (code) {
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8";
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return R"(a string holds a control character: write \t, \n and the like)";
    case simdjson::STRING_ERROR:
      return R"(a string has a wrong \ escape, or half of a surrogate pair)";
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

void read_object(std::string_view json, const Paths& paths, std::size_t depth, Fields& fields) {
  fields.clear();
  json = trimmed(json);
  if (!json.starts_with('{')) throw Mistake("not a JSON object");
  Parser& parser = this_threads_parser();
  std::string place;
  try {
    ondemand::document document = parser.open(json);
    const char* at = nullptr;
    try {
      Walk(document, paths, depth, fields)
          .members(got(document.get_object()), Paths::root, true, 1);
      if (document.current_location().get(at) == simdjson::SUCCESS) check(simdjson::TAPE_ERROR);
    } catch (const Malformed&) {
      if (document.is_alive() && document.current_location().get(at) == simdjson::SUCCESS) {
        place = " near " + std::string(start_of(parser.from(at), 30));
        place.resize(std::min(place.size(), place.find_first_of("\r\n")));
      }
      throw;
    }
  } catch (const Malformed& malformed) {
    throw Mistake("not valid JSON" + place + ": " + explain(malformed.code));
  }
  if (json.size() > large_event) std::exchange(parser, {});
  minify(json, fields.payload);
  if (const Slot twice = fields.finish(); twice != Paths::root) {
    throw Mistake("the object has two different values for " + quote(paths.name(twice)));
  }
}

void for_each_in(Value container, const std::function<void(std::string_view, Value)>& visit) {
  ondemand::document document = this_threads_parser().open(container.text);
  if (container.kind == Kind::array) {
    for (auto each : got(document.get_array())) {
      ondemand::value element = got(each);
      visit({}, glance(element));
    }
    return;
  }
  for (auto each : got(document.get_object())) {
    ondemand::field member = got(each);
    const std::string_view name = got(member.unescaped_key());
    visit(name, glance(member.value()));
  }
}

}  // namespace inorder::rules_file
