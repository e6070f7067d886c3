// The first line is a template, and the next two are events.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "rules_file/json.hpp"
#include "rules_file/template.hpp"
#include "target.hpp"

using inorder::fuzz::require;
using namespace inorder::rules_file;

namespace {

/// The parts of a key, as they were before escaping.
std::vector<std::string> parts_of(std::string_view key) {
  std::vector<std::string> parts(1);
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (key[i] == ':') {
      parts.emplace_back();
    } else {
      parts.back() += key.at(key[i] == '\\' ? ++i : i);
    }
  }
  return parts;
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view rest = inorder::fuzz::text_of(data, size);
  std::array<std::string_view, 3> lines;
  for (std::string_view& line : lines) {
    line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  }
  try {
    Paths paths;
    const Template shape(lines[0], paths);
    require(shape.can_equal(shape), "a template can build its own keys");
    std::vector<std::string> keys;
    for (const std::string_view json : {lines[1], lines[2]}) {
      Fields fields;
      read_object(json, paths, 20, fields);
      shape.build_each(fields, {.name_bytes = 200, .prerequisites = 10}, keys);
    }
    const bool whole = lines[0].starts_with('{') && lines[0].find('}') + 1 == lines[0].size();
    for (const std::string& key : keys) {
      require(!key.empty() && key.size() <= 200, "a key is within its limits");
      require(whole || parts_of(key).size() == parts_of(keys.front()).size(),
              "no value adds a part to a key");
    }
  } catch (const Mistake& mistake) {
    require(*mistake.what() != 0, "a refusal says why");
  }
  return 0;
}
