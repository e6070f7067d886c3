#include "tables/marks.hpp"

#include <algorithm>

#include "tables/columns.hpp"

namespace inorder::tables {
namespace {

std::size_t weight_of(std::string_view key) { return 1 + key.size() / 128; }

}  // namespace

void Marks::fall_behind() {
  if (current_) seen_ = steps_.last();
  current_ = false;
}

void Marks::forget() {
  current_ = false;
  seen_ = -1;
}

void Marks::catch_up() {
  if (current_) return;
  absent_.clear();
  const bool lost = seen_ < state_.marks_through || resets_ != state_.resets;
  if (lost || sweeping_through_ <= state_.marks_through) {
    sweeping_through_.reset();
    unswept_.clear();
  }
  if (lost) {
    cache_.clear();
    weight_ = 0;
    seen_ = state_.marks_through;
    resets_ = state_.resets;
  }
  if (!sweeping_through_) evict();
  steps_.each_effect(seen_, [&](std::string_view key, const Mark& step) {
    std::optional<Mark> mark = step.kind == Effect::history ? look_up(key) : step;
    if (!mark) return;
    mark->head = step.head;
    put(key, *mark);
  });
  current_ = true;
}

std::optional<Mark> Marks::look_up(std::string_view key) {
  if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
  if (state_.marks_through == 0 || key == absent_) return std::nullopt;
  db::Rows row =
      db_.query("SELECT version, ordinal, rule, kind, head FROM inorder_marks WHERE key = ?", key);
  if (!row.next()) {
    absent_ = key;
    return std::nullopt;
  }
  const Mark mark = read_mark(row, 0);
  if (weight_ < flush_every_) put(key, mark);
  return mark;
}

std::optional<Mark> Marks::find(std::string_view key) {
  catch_up();
  return look_up(key);
}

void Marks::put(std::string_view key, const Mark& mark) {
  if (const auto found = cache_.find(key); found != cache_.end()) {
    found->second = mark;
  } else {
    cache_.emplace(key, mark);
    absent_.clear();
    weight_ += weight_of(key);
  }
}

void Marks::drop(std::string_view key) {
  if (const auto found = cache_.find(key); found != cache_.end()) {
    cache_.erase(found);
    weight_ -= weight_of(key);
  }
}

void Marks::set(std::string_view key, const Mark& mark) {
  catch_up();
  put(key, mark);
}

void Marks::restore(std::string_view key, const std::optional<Mark>& mark) {
  if (mark) {
    put(key, *mark);
  } else {
    drop(key);
  }
}

void Marks::remove(std::string_view key) {
  catch_up();
  std::erase_if(unswept_, [&](const Entry* entry) { return entry->first == key; });
  drop(key);
  db_.run("DELETE FROM inorder_marks WHERE key = ?", key);
  resets_ = ++state_.resets;
  state_.save();
}

std::size_t Marks::behind() const {
  return static_cast<std::size_t>(steps_.last() - state_.marks_through);
}

void Marks::begin_sweep() {
  unswept_.clear();
  for (const Entry& entry : cache_) {
    if (entry.second.head > state_.marks_through) unswept_.push_back(&entry);
  }
  std::ranges::sort(unswept_, [](const Entry* a, const Entry* b) { return a->first > b->first; });
  sweeping_through_ = steps_.last();
}

void Marks::sweep(std::size_t count) {
  for (; count > 0 && !unswept_.empty(); --count, unswept_.pop_back()) {
    const auto& [key, mark] = *unswept_.back();
    db_.run("INSERT OR REPLACE INTO inorder_marks VALUES (?, ?, ?, ?, ?, ?)", key,
            VersionColumn(mark.version), mark.holder, mark.rule, mark.kind, mark.head);
  }
  if (!unswept_.empty()) return;
  state_.marks_through = *std::exchange(sweeping_through_, std::nullopt);
  state_.save();
  evict();
}

void Marks::evict() {
  if (weight_ < flush_every_) return;
  std::erase_if(cache_, [&](const Entry& entry) {
    const bool written = entry.second.head <= state_.marks_through;
    if (written) weight_ -= weight_of(entry.first);
    return written;
  });
}

void Marks::keep_up(std::size_t new_steps) {
  if (!sweeping_through_ && behind() < flush_every_ && weight_ < 3 * flush_every_) return;
  catch_up();
  if (!sweeping_through_) begin_sweep();
  sweep(std::max(2 * new_steps, 1 + flush_every_ / 256));
}

void Marks::flush() {
  catch_up();
  begin_sweep();
  sweep(unswept_.size());
}

}  // namespace inorder::tables
