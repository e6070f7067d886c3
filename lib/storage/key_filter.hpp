#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "db/connection.hpp"
#include "storage/bloom_filter.hpp"

namespace inorder::storage {

/// Spares the searches of `inorder_keys` for keys that it lacks. It reads the table a slice at a
/// time, as searches in vain pay for that, so a short run never builds it and no commit waits long
/// for it.
class KeyFilter {
 public:
  explicit KeyFilter(db::Connection& db) : db_(db) {}

  [[nodiscard]] bool may_have(std::string_view key) const;
  /// Tells it of a search that found nothing.
  void missed();
  /// Tells it of a key that the table has.
  void add(std::string_view key);
  /// Call it if the table may have gained keys that it was not told of.
  void forget();

 private:
  db::Connection& db_;

  std::optional<BloomFilter> filter_;
  std::string read_through_;
  std::size_t misses_ = 0;
  bool is_whole_ = false;
};

}  // namespace inorder::storage
