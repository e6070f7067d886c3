#include "storage/watermarks.hpp"

#include <algorithm>

#include "storage/columns.hpp"

namespace inorder::storage {
namespace {

std::size_t weight_of(std::string_view key) { return 1 + key.size() / 128; }

}  // namespace

void Watermarks::fall_behind() {
  if (current_) seen_ = journal_.last();
  current_ = false;
}

void Watermarks::forget() {
  current_ = false;
  seen_ = -1;
}

void Watermarks::catch_up() {
  if (current_) return;
  absent_.clear();
  const bool lost = seen_ < state_.keys_through || resets_ != state_.resets;
  if (lost || sweeping_through_ <= state_.keys_through) {
    sweeping_through_.reset();
    unswept_.clear();
  }
  if (lost) {
    cache_.clear();
    uncached_.forget();
    weight_ = 0;
    seen_ = state_.keys_through;
    resets_ = state_.resets;
  }
  if (!sweeping_through_) evict();
  journal_.each_effect(seen_, [&](std::string_view key, const StoredWatermark& step) {
    std::optional<StoredWatermark> watermark = step.kind == Effect::history ? look_up(key) : step;
    if (!watermark) return;
    watermark->head = step.head;
    put(key, *watermark);
  });
  current_ = true;
}

std::optional<StoredWatermark> Watermarks::look_up(std::string_view key) {
  if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
  if (state_.keys_through == 0 || !uncached_.may_have(key) || key == absent_) return std::nullopt;
  db::Rows row = db_.query(
      "SELECT version, sorted, ordinal, rule, kind, head FROM inorder_keys WHERE key = ?", key);
  if (!row.next()) {
    absent_ = key;
    uncached_.missed();
    return std::nullopt;
  }
  StoredWatermark watermark = read_watermark(row, 0);
  if (weight_ < flush_every_) put(key, watermark);
  return watermark;
}

std::optional<StoredWatermark> Watermarks::find(std::string_view key) {
  catch_up();
  return look_up(key);
}

void Watermarks::put(std::string_view key, const StoredWatermark& watermark) {
  if (const auto found = cache_.find(key); found != cache_.end()) {
    found->second = watermark;
  } else {
    cache_.emplace(key, watermark);
    absent_.clear();
    weight_ += weight_of(key);
  }
}

void Watermarks::drop(std::string_view key) {
  if (const auto found = cache_.find(key); found != cache_.end()) {
    cache_.erase(found);
    weight_ -= weight_of(key);
  }
}

void Watermarks::set(std::string_view key, const StoredWatermark& watermark) {
  catch_up();
  put(key, watermark);
}

void Watermarks::restore(std::string_view key, const std::optional<StoredWatermark>& watermark) {
  if (watermark) {
    put(key, *watermark);
  } else {
    drop(key);
  }
}

void Watermarks::remove(std::string_view key) {
  catch_up();
  const auto listed = std::ranges::partition_point(
      unswept_, [&](const Entry* entry) { return entry->first > key; });
  if (listed != unswept_.end() && (*listed)->first == key) unswept_.erase(listed);
  drop(key);
  db_.run("DELETE FROM inorder_keys WHERE key = ?", key);
  resets_ = ++state_.resets;
}

void Watermarks::remove_all(const KeyRange& keys) {
  db_.run("DELETE FROM inorder_keys WHERE key >= ? AND key < ?", keys.low, keys.high);
  ++state_.resets;
  forget();
}

std::size_t Watermarks::behind() const {
  return static_cast<std::size_t>(journal_.last() - state_.keys_through);
}

void Watermarks::begin_sweep() {
  unswept_.clear();
  for (const Entry& entry : cache_) {
    if (entry.second.head > state_.keys_through) unswept_.push_back(&entry);
  }
  std::ranges::sort(unswept_, [](const Entry* a, const Entry* b) { return a->first > b->first; });
  sweeping_through_ = journal_.last();
}

void Watermarks::sweep(std::size_t count) {
  for (; count > 0 && !unswept_.empty(); --count, unswept_.pop_back()) {
    const auto& [key, watermark] = *unswept_.back();
    const VersionColumns version(watermark.version);
    db_.run("INSERT OR REPLACE INTO inorder_keys VALUES (?, ?, ?, ?, ?, ?, ?)", key, version.shown,
            version.sorted, watermark.holder, watermark.rule, watermark.kind, watermark.head);
    db_.spill();  // In a large table, each key dirties a page of its own.
  }
  if (!unswept_.empty()) return;
  state_.keys_through = *std::exchange(sweeping_through_, std::nullopt);
  evict();
}

void Watermarks::evict() {
  if (weight_ < flush_every_) return;
  std::erase_if(cache_, [&](const Entry& entry) {
    if (entry.second.head > state_.keys_through) return false;
    weight_ -= weight_of(entry.first);
    uncached_.add(entry.first);
    return true;
  });
}

void Watermarks::keep_up(std::size_t new_steps) {
  if (!sweeping_through_ && behind() < flush_every_ && weight_ < 3 * flush_every_) return;
  catch_up();
  if (!sweeping_through_) begin_sweep();
  sweep(std::max(2 * new_steps, 1 + flush_every_ / 256));
}

void Watermarks::flush() {
  catch_up();
  begin_sweep();
  sweep(unswept_.size());
}

}  // namespace inorder::storage
