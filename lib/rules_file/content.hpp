#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "each.hpp"

namespace inorder::rules_file {

/// What two payloads must share to be the same content: the JSON, or its element for `each`, with
/// the members of each object sorted by name, and each string escaped in one way. Text that is not
/// JSON stays as it is. Ids are made from this form, so it can never change.
std::string content_of(std::string_view json, const std::optional<Each>& each);

}  // namespace inorder::rules_file
