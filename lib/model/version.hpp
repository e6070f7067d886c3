#pragma once

#include <optional>

#include "inorder/version.hpp"

namespace inorder {

/// A version is stored as SQL shows it and, where that does not tell all, in a packed form too.
struct detail::VersionCodec {
  /// Empty for a version of integers.
  static std::string pack(const Version& version);
  static std::optional<Version> unpack(std::string_view shown, std::string_view packed);
};

/// Its one term, if that is an integer of 64 signed bits.
std::optional<std::int64_t> number_in(const Version& version);

/// True if they have as many terms, of the same kinds.
bool are_comparable(const Version& a, const Version& b);

void append_big_endian(std::string& bytes, std::uint64_t number, int size);

}  // namespace inorder
