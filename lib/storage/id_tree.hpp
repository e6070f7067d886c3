#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "db/connection.hpp"

namespace inorder::storage {

/// The low 48 bits of a fingerprint, and the event that has it.
struct IdEntry {
  std::uint64_t print = 0;
  Ordinal ordinal = 0;

  friend auto operator<=>(const IdEntry&, const IdEntry&) = default;
};

/// `inorder_id_buckets`: 256 trees of buckets, chosen by a print's leading bits.
///
/// New entries go into a root. A bucket that overflows empties itself into its eight children. So
/// an entry is written a few times, always beside hundreds of others, where a B-tree would dirty a
/// page for each; and no merge is ever larger than one bucket.
class IdTree {
 public:
  static constexpr int print_bits = 48;
  static constexpr int root_bits = 8;
  static constexpr std::size_t roots = std::size_t{1} << root_bits;

  static std::size_t root_of(std::uint64_t print) { return print >> (print_bits - root_bits); }

  /// A bucket holds from `capacity` to twice that. Whenever it is written, it loses the entries
  /// that `is_live` denies.
  IdTree(db::Connection& db, std::size_t capacity, std::function<bool(Ordinal)> is_live)
      : db_(db), capacity_(capacity), is_live_(std::move(is_live)) {}

  /// `entries` are sorted.
  void add(std::span<const IdEntry> entries) { distribute(entries, root_bits); }

  /// Given one of the entries that are sought, and an event that has its print.
  using Found = std::function<void(const IdEntry& sought, Ordinal)>;
  /// `sought` are sorted, so each bucket is read once.
  void find(std::span<const IdEntry> sought, const Found& found) { find(sought, root_bits, found); }

  /// Every print under one root.
  std::vector<std::uint64_t> prints_under(std::size_t root);

 private:
  void find(std::span<const IdEntry> sought, int bits, const Found& found);
  void distribute(std::span<const IdEntry> entries, int bits);
  void add_to_bucket(std::span<const IdEntry> entries, int bits);

  db::Connection& db_;
  std::size_t capacity_;
  std::function<bool(Ordinal)> is_live_;
};

}  // namespace inorder::storage
