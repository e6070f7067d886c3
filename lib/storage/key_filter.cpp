#include "storage/key_filter.hpp"

#include "text/text.hpp"

namespace inorder::storage {
namespace {

/// Reading a slice costs about as much as these searches.
constexpr std::size_t misses_a_slice = 256;
constexpr std::size_t keys_a_slice = 2048;
/// 2 MiB, which spares most searches up to a few million keys.
constexpr std::size_t filter_words = std::size_t{1} << 18;
constexpr std::size_t new_keys_a_word = 6;

/// Where `std::hash` has only 32 bits, they are spread over all that the filter reads.
std::uint64_t spread_hash(std::string_view key) {
  return std::uint64_t{TextHash()(key)} * 0x9e3779b97f4a7c15 >> 16;
}

}  // namespace

bool KeyFilter::may_have(std::string_view key) const {
  return !is_whole_ || filter_->may_have(spread_hash(key));
}

void KeyFilter::missed() {
  if (is_whole_ && filter_->is_worn()) forget();
  if (is_whole_ || ++misses_ % misses_a_slice != 0) return;
  if (!filter_) filter_.emplace(filter_words, 0);
  std::size_t count = 0;
  for (db::Rows rows = db_.query("SELECT key FROM inorder_keys WHERE key > ? ORDER BY key LIMIT ?",
                                 read_through_, keys_a_slice);
       rows.next(); ++count) {
    read_through_ = rows.text(0);
    add(read_through_);
  }
  is_whole_ = count < keys_a_slice;
  filter_->set_room(filter_words * new_keys_a_word);
}

void KeyFilter::add(std::string_view key) {
  if (!filter_) return;
  if (const std::uint64_t hash = spread_hash(key); !filter_->may_have(hash)) filter_->add(hash);
}

void KeyFilter::forget() {
  filter_.reset();
  read_through_.clear();
  misses_ = 0;
  is_whole_ = false;
}

}  // namespace inorder::storage
