#include "toml.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "words.hpp"

namespace inorder::rules_file {

namespace {

/// No setting lies deeper than a list in a rule in the list of rules.
constexpr int deepest = 5;

Node copy_of(const toml::node& from, std::string_view name, int depth) {
  Node node{.name = std::string(name),
            .line = std::max<std::size_t>(1, from.source().begin.line),
            .last_line = from.source().end.line};
  if (depth > deepest) return node;
  if (const auto* table = from.as_table()) {
    node.type = Node::Type::table;
    for (const auto& [key, value] : *table) {
      node.children.push_back(copy_of(value, key.str(), depth + 1));
    }
    std::ranges::stable_sort(node.children, {}, &Node::line);
  } else if (const auto* list = from.as_array()) {
    node.type = Node::Type::list;
    for (const toml::node& item : *list) node.children.push_back(copy_of(item, name, depth + 1));
  } else if (const auto* text = from.as_string()) {
    node.type = Node::Type::text;
    node.text = text->get();
  } else if (const auto* integer = from.as_integer()) {
    node.type = Node::Type::integer;
    node.integer = integer->get();
  } else if (const auto* boolean = from.as_boolean()) {
    node.type = Node::Type::boolean;
    node.integer = boolean->get() ? 1 : 0;
  }
  return node;
}

}  // namespace

Node parse_toml(std::string_view text) {
  try {
    return copy_of(toml::parse(text), {}, 0);
  } catch (const toml::parse_error& error) {
    throw Mistake(std::string(error.description()), error.source().begin.line);
  }
}

}  // namespace inorder::rules_file
