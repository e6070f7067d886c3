#pragma once

#include <cstdint>
#include <string_view>

#include "inorder/event.hpp"

namespace inorder::rules_file {

// These throw a `Mistake` that says why there is no such time.

Time read_time(std::string_view text);
Time time_at(std::int64_t unix_seconds, std::int64_t nanoseconds);

}  // namespace inorder::rules_file
