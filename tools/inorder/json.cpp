#include "json.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <nlohmann/json.hpp>
#include <utility>

#include "os/per_thread.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

std::string dumped(const nlohmann::json& value, bool only_ascii) {
  return value.dump(-1, ' ', only_ascii, nlohmann::json::error_handler_t::replace);
}

/// Appends JSON, with escapes for the characters that JSON allows but a terminal obeys or hides.
void append_shown(std::string& line, std::string_view json) {
  std::size_t copied = 0;
  for (std::size_t at = 0; at < json.size();) {
    if (static_cast<unsigned char>(json[at]) <= '~') {
      ++at;
      continue;
    }
    const Character character = first_character(json.substr(at));
    if (!character.shows()) {
      const std::string quoted = dumped(json.substr(at, character.size), true);
      line.append(json, copied, at - copied).append(quoted, 1, quoted.size() - 2);
      copied = at + character.size;
    }
    at += character.size;
  }
  line.append(json, copied);
}

std::string base64(std::string_view bytes) {
  using namespace boost::archive::iterators;
  using Digits = base64_from_binary<transform_width<std::string_view::iterator, 6, 8>>;
  std::string text(Digits(bytes.begin()), Digits(bytes.end()));
  return text.append((3 - bytes.size() % 3) % 3, '=');
}

}  // namespace

std::string json_string(std::string_view text) { return dumped(text, false); }

Json& Json::add(std::string_view name, std::string_view text) {
  raw(name, json_string(text));
  return is_utf8(text) ? *this : raw(std::string(name) + "_base64", json_string(base64(text)));
}

Json& Json::add(std::string_view name, Time time) {
  // The events of one commit share their times, and `tail` prints millions.
  thread_local os::PerThread<std::pair<Time, std::string>> kept;
  auto& last = kept.get();
  if (last.second.empty() || last.first != time) last = {time, json_string(rfc3339(time))};
  return raw(name, last.second);
}

Json& Json::add(std::string_view name, const decltype(Event::meta)& fields) {
  return raw(name, dumped(fields, false));
}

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
  ((text_ += '"') += name) += "\":";
  append_shown(text_, value);
  text_ += '}';
  return *this;
}

}  // namespace inorder::cli
