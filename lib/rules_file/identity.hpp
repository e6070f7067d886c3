#pragma once

// When two events are the same one. A store keeps names for that, so their spelling cannot change.

#include <string>

#include "inorder/rules.hpp"
#include "source.hpp"

namespace inorder::rules_file {

/// The text of `id`, and a hash of whatever else decides an id: `each`, the type, computed fields.
std::string name_of_ids(const Node& events, const Node* fields);

/// Compares payloads as JSON. With the text of an `each`, only their elements are compared.
void compare_as_json(Rules& rules, const std::string& each);

}  // namespace inorder::rules_file
