#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <vector>

namespace inorder::storage {

/// A Bloom filter of 48-bit hashes, with all of a hash's bits in one word.
class BloomFilter {
 public:
  /// `room` is how many hashes it takes before it is worn.
  BloomFilter(std::size_t words, std::size_t room) : words_(words), room_(room) {
    assert(std::has_single_bit(words));
  }

  void add(std::uint64_t hash) {
    words_[word_of(hash)] |= bits_of(hash);
    if (room_ > 0) --room_;
  }

  [[nodiscard]] bool may_have(std::uint64_t hash) const {
    return (words_[word_of(hash)] & bits_of(hash)) == bits_of(hash);
  }

  /// True once it should be built afresh: larger, or without what has gone since.
  [[nodiscard]] bool is_worn() const { return room_ == 0; }
  void set_room(std::size_t room) { room_ = room; }

 private:
  [[nodiscard]] std::size_t word_of(std::uint64_t hash) const {
    return static_cast<std::size_t>(hash >> 24) & (words_.size() - 1);
  }

  static std::uint64_t bits_of(std::uint64_t hash) {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 24; shift += 6) bits |= std::uint64_t{1} << ((hash >> shift) & 63);
    return bits;
  }

  std::vector<std::uint64_t> words_;
  std::size_t room_;
};

}  // namespace inorder::storage
