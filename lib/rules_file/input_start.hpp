#pragma once

#include <cstddef>
#include <string_view>

// What the first bytes of a stream say about it.
namespace inorder::rules_file {

/// No more of a stream than this is looked at.
inline constexpr std::size_t start_bytes = 4096;

/// Why a stream that starts so is not UTF-8 text, and what to do. Empty if it may be.
std::string_view why_not_text(std::string_view start);

/// The same for JSON.
std::string_view why_not_json(std::string_view start);

/// Whether it may be the name with which a tar archive begins.
bool may_be_file_name(std::string_view start);

/// Whether a line starts as an event or a batch does. Unless it has a zero or may be such a name,
/// no later byte then changes the answers above.
bool has_json_line(std::string_view start);

/// Whether it is one line that may be the header of a table, so that only the next can tell.
bool may_be_lone_header(std::string_view start);

}  // namespace inorder::rules_file
