#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace inorder::storage {

/// A Bloom filter of at most 64 KiB, with all of a print's bits in one word.
class IdFilter {
 public:
  explicit IdFilter(std::span<const std::uint64_t> prints)
      : words_(std::clamp<std::size_t>(std::bit_ceil(prints.size() / 3), 64, 8192)),
        room_(2 * std::max(prints.size(), words_.size() * 3)) {
    for (const std::uint64_t print : prints) add(print);
  }

  void add(std::uint64_t print) {
    words_[word_of(print)] |= bits_of(print);
    ++count_;
  }

  [[nodiscard]] bool may_have(std::uint64_t print) const {
    return (words_[word_of(print)] & bits_of(print)) == bits_of(print);
  }

  /// True once it should be built afresh: larger, or without the ids that were forgotten.
  [[nodiscard]] bool is_worn() const { return count_ > room_; }

 private:
  [[nodiscard]] std::size_t word_of(std::uint64_t print) const {
    return (print >> 24) & (words_.size() - 1);
  }

  static std::uint64_t bits_of(std::uint64_t print) {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 24; shift += 6) bits |= std::uint64_t{1} << ((print >> shift) & 63);
    return bits;
  }

  std::vector<std::uint64_t> words_;
  std::size_t room_;
  std::size_t count_ = 0;
};

}  // namespace inorder::storage
