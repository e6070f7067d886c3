#pragma once

#include <cstdint>
#include <string_view>

#include "inorder/event.hpp"

namespace inorder {

struct Digest {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
};

/// SipHash-2-4 with a 128-bit result. Its values are stored, so it can never change.
Digest hash(Digest key, std::string_view bytes);

/// Of an event's type and payload.
inline Digest hash_content(Digest key, const Event& event) {
  return hash(hash(key, event.type), event.payload);
}

}  // namespace inorder
