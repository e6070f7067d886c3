#include "identity.hpp"

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "content.hpp"
#include "each.hpp"
#include "inorder/rules_file.hpp"
#include "pieces.hpp"

namespace inorder::rules_file {

namespace {

constexpr std::string_view json_content = "json ";

/// Adds the definitions that a template or an expression may use, directly or not.
void add_used(const std::string& text, const Node& events, const Node* fields,
              std::map<std::string, std::string>& used) {
  const auto add = [&](const std::string& name, const Node& node) {
    if (used.emplace(name, node.text).second) add_used(node.text, events, fields, used);
  };
  const auto has = [&](const std::string& part) { return text.find(part) != std::string::npos; };
  if (const Node* type = find(events, "type"); type != nullptr && has(":type")) add(":type", *type);
  if (fields == nullptr) return;
  for (const Node& field : fields->children) {
    if (has("{" + field.name) || has("{/" + field.name)) add(field.name, field);
  }
}

}  // namespace

std::string name_of_ids(const Node& events, const Node* fields) {
  const std::string& id = find(events, "id")->text;
  std::map<std::string, std::string> used;
  add_used(id == "content" ? ":type" : id, events, fields, used);
  if (const Node* each = find(events, "each")) used.emplace("[]", each->text);
  if (used.empty() || id == "none") return id;
  std::string all;
  for (const auto& [name, text] : used) all.append(name).append("=").append(text).append(";");
  return id + " #" + std::to_string(digest_of(all) % 1'000'000'000);
}

void compare_as_json(Rules& rules, const std::string& each) {
  Paths unread;
  const std::optional<Each> path = each.empty() ? std::nullopt : std::optional(Each(each, unread));
  rules.content_by([path](const Event& event) { return content_of(event.payload, path); },
                   std::string(json_content) + each);
}

}  // namespace inorder::rules_file

namespace inorder {

Rules rules_for_upkeep(Reader& store) {
  using rules_file::json_content;
  // Where programs differ, only the bytes mean the same to all of them.
  const std::vector<Row> names =
      store.query("SELECT DISTINCT content FROM inorder_rules WHERE content != ''");
  Rules rules;
  if (names.size() == 1 && names.front().text(0).starts_with(json_content))
    rules_file::compare_as_json(rules, names.front().text(0).substr(json_content.size()));
  return rules;
}

}  // namespace inorder
