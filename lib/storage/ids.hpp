#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <span>
#include "model/hash.hpp"
#include "storage/bloom_filter.hpp"
#include "storage/id_tree.hpp"
#include "storage/log.hpp"
#include "storage/pruned_ids.hpp"
#include "storage/state.hpp"

namespace inorder::storage {

/// Finds events by fingerprint. It is written behind: the tree has those up to `ids_through`, and
/// the rest are in memory, where the log's tail can always put them again.
class Ids {
 public:
  Ids(db::Connection& db, State& state, Log& log, PrunedIds& pruned, std::size_t flush_every);
  Ids(const Ids&) = delete;
  Ids& operator=(const Ids&) = delete;

  [[nodiscard]] Fingerprint of_id(std::string_view id) const;

  /// For an event that has no id of its own to go by: a conflict, or one that cannot be read.
  [[nodiscard]] Fingerprint of_whole(const Event& event, std::uint64_t digest = 0) const;

  /// What a pruned event keeps of its type and payload.
  [[nodiscard]] std::int64_t digest(const Event& event) const;

  /// The events that may have this fingerprint: nearly always none, or the right one.
  std::vector<Ordinal> candidates(Fingerprint fingerprint);

  /// Like `candidates`, for many events at once. `sought` are sorted.
  void each_candidate(std::span<const IdEntry> sought, const IdTree::Found& found);
  static std::uint64_t print_of(Fingerprint fingerprint);

  /// Tells it of the event that was just appended to the log.
  void appended(std::optional<Fingerprint> fingerprint);

  /// How many events the tree lacks.
  [[nodiscard]] std::size_t behind() const;
  void flush();

  /// Drops all that is in memory.
  void forget();

 private:
  [[nodiscard]] Digest key(std::uint64_t purpose) const;
  void catch_up();
  void remember(IdEntry entry);
  template <class Found>
  void find_recent(const IdEntry& sought, const Found& found) const;
  bool tree_may_have(std::uint64_t print);

  State& state_;
  Log& log_;
  IdTree tree_;

  Ordinal through_ = -1;         ///< The `ids_through` that the memory goes with.
  Ordinal seen_ = 0;             ///< The last event that it has.
  std::vector<IdEntry> recent_;  ///< Open addressing. A free slot has ordinal 0.
  std::size_t recent_count_ = 0;
  std::vector<std::optional<BloomFilter>> filters_;  ///< One for each root, built as they pay.
  std::int64_t credit_ = 0;
};

}  // namespace inorder::storage
