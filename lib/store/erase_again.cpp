#include "store/erase_again.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/erase.hpp"
#include "engine/loop.hpp"
#include "storage/survey.hpp"
#include "store/draft.hpp"

namespace inorder::store {
namespace {

/// The keys that a store has erased, by request or by a tombstone.
class ErasedKeys {
 public:
  explicit ErasedKeys(storage::Storage& live)
      : live_(live), has_tombstones_(std::ranges::any_of(live.rules.all(), [](const auto& rule) {
          return rule.second.tombstone;
        })) {
    storage::Survey(live.db).each_action([&](const Action& action) {
      if (action.name != "erase" || action.key.empty()) return;
      const bool is_prefix = action.detail.ends_with(engine::by_prefix);
      (is_prefix ? prefixes_ : keys_)[action.key] = action.at;
      if (is_prefix) prefix_lengths_.insert(action.key.size());
    });
  }

  [[nodiscard]] bool may_be_any() const {
    return has_tombstones_ || !keys_.empty() || !prefixes_.empty();
  }

  /// True if the key was erased at this time or later.
  bool has(std::string_view key, Time since) {
    const auto is_in = [&](const Times& times, std::string_view name) {
      const auto found = times.find(name);
      return found != times.end() && found->second >= since;
    };
    const auto has_prefix = [&](std::size_t size) { return is_in(prefixes_, key.substr(0, size)); };
    if (is_in(keys_, key) || std::ranges::any_of(prefix_lengths_, has_prefix)) return true;
    if (!has_tombstones_ || key.empty()) return false;
    const std::optional<StoredWatermark> watermark = live_.watermarks.find(key);
    return watermark && watermark->kind == Effect::erased;
  }

 private:
  using Times = std::map<std::string, Time, std::less<>>;

  storage::Storage& live_;
  bool has_tombstones_;
  Times keys_;
  Times prefixes_;
  std::set<std::size_t> prefix_lengths_;
};

/// The copy's events that the live store no longer has, and whose keys it has erased.
std::vector<Ordinal> under_erased_keys(storage::Storage& copy, storage::Storage& live) {
  ErasedKeys erased(live);
  if (!erased.may_be_any()) return {};
  std::vector<Ordinal> ordinals;
  copy.journal.each(0, [&](const JournalEntry& step) {
    const auto is_erased = [&](const std::string& key) {
      return erased.has(key, step.deferred_at.value_or(step.settled_at));
    };
    if (step.ordinal != 0 && (is_erased(step.key) || std::ranges::any_of(step.needs, is_erased)) &&
        !live.log.find(step.ordinal)) {
      ordinals.push_back(step.ordinal);
    }
    return true;
  });
  return ordinals;
}

}  // namespace

std::int64_t erase_what_was_pruned(engine::Engine& copy, storage::Storage& live) {
  if (has_whole_log(live) || copy.storage.state.seed != live.state.seed) return 0;
  std::vector<Ordinal> ordinals = under_erased_keys(copy.storage, live);
  for (const storage::Received& event : live.pruned_ids.erased_without_id()) {
    // A copy that has gone its own way may have another event at that ordinal.
    const std::optional<storage::LogEntry> ours = copy.storage.log.find(event.ordinal);
    if (ours && ours->received_at == event.at) ordinals.push_back(event.ordinal);
  }
  const std::int64_t count = engine::erase_events(copy, std::move(ordinals));
  engine::drain(copy);
  return count;
}

}  // namespace inorder::store
