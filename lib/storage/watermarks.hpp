#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/state.hpp"
#include "storage/journal.hpp"
#include "storage/key_filter.hpp"
#include "text/text.hpp"

namespace inorder::storage {

/// The watermarks. `inorder_keys` is written behind: it has every move up to `keys_through`, and
/// perhaps some later ones. The rest are in memory, where the steps above that can always put them
/// again; the view `inorder_watermarks` does the same in SQL.
///
/// They are written in sweeps, in the order of their keys, a slice at a time.
class Watermarks {
 public:
  Watermarks(db::Connection& db, State& state, Journal& journal, std::size_t flush_every)
      : db_(db), state_(state), journal_(journal), flush_every_(flush_every) {}

  std::optional<StoredWatermark> find(std::string_view key);

  /// Tells it of the step that was just appended, which is `mark.head`.
  void set(std::string_view key, const StoredWatermark& watermark);

  /// Puts back what `find` gave before a `set` whose step was rolled back.
  void restore(std::string_view key, const std::optional<StoredWatermark>& watermark);

  /// The key's steps must have lost their effects first.
  void remove(std::string_view key);
  /// Likewise. Only after `flush`.
  void remove_all(const KeyRange& keys);

  /// How many steps the table lacks.
  [[nodiscard]] std::size_t behind() const;

  /// Writes a slice that keeps ahead of this many new steps, if a sweep is due.
  void keep_up(std::size_t new_steps);
  void flush();

  /// Call it before the state and the steps are loaded again, after another connection's commit.
  void fall_behind();

  /// Drops all that is in memory.
  void forget();

 private:
  using Entry = TextMap<StoredWatermark>::value_type;

  void catch_up();
  std::optional<StoredWatermark> look_up(std::string_view key);
  void put(std::string_view key, const StoredWatermark& watermark);
  void drop(std::string_view key);
  void begin_sweep();
  void sweep(std::size_t count);
  void evict();

  db::Connection& db_;
  State& state_;
  Journal& journal_;
  std::size_t flush_every_;

  TextMap<StoredWatermark> cache_;  ///< One whose head is above `keys_through` is not yet written.
  std::size_t weight_ = 0;          ///< Its entries, with a long key counting as several.
  std::string absent_;       ///< The key last not found, which is usually the next to be set.
  KeyFilter uncached_{db_};  ///< Of the keys that the table has and the cache lacks.
  bool current_ = false;
  Step seen_ = -1;  ///< Unless it is current, the last step that the cache has.
  std::int64_t resets_ = 0;

  std::optional<Step> sweeping_through_;
  std::vector<const Entry*> unswept_;  ///< The greatest key first.
};

}  // namespace inorder::storage
