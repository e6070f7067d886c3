#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <vector>
#include "model/state.hpp"
#include "storage/log.hpp"

namespace inorder::storage {

/// Enough of a pruned event to know its redelivery.
struct PrunedId {
  std::string id{};
  Fingerprint fingerprint = 0;
  std::optional<std::int64_t> digest{};  ///< Not set if it was erased: then it is kept for ever.
};

/// `inorder_pruned_ids` and `inorder_erased`.
class PrunedIds {
 public:
  explicit PrunedIds(db::Connection& db) : db_(db) {}

  void add(const Received& event, const PrunedId& id, const std::vector<std::string>& keys);
  std::optional<PrunedId> find(Ordinal ordinal);

  /// True if the log or this table still has the event.
  bool remembers(Ordinal ordinal);

  // These two pass over the ids of erased events.
  std::vector<Received> oldest(Ordinal after, std::size_t limit);
  std::int64_t remove(Ordinal after, Ordinal through);

  /// Removes the ids of the events that had such a key or prerequisite. It scans.
  std::int64_t remove_mentioning(const KeyRange& keys);

  /// Remembers for ever that this event was erased, if it will leave no id to say so.
  void note_erased(Ordinal ordinal);
  std::vector<Received> erased_without_id();

 private:
  db::Connection& db_;
};

}  // namespace inorder::storage
