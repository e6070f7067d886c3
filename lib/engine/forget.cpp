#include "engine/forget.hpp"

#include <algorithm>

#include <array>
#include "engine/erase.hpp"
#include "engine/pruner.hpp"
#include "engine/timeline.hpp"

namespace inorder::engine {
namespace {

/// True if a key that is not forgotten rests on this step.
bool holds_another_key(storage::Storage& storage, const KeyRange& keys, const JournalEntry& step) {
  if (!step.effect || keys.has(step.key)) return false;
  const std::optional<StoredWatermark> watermark = storage.watermarks.find(step.key);
  return watermark && (watermark->holder == step.ordinal || watermark->head == step.step);
}

/// Removes an erased event's steps. False if the event has to stay, as another key's holder.
bool remove_steps_of(Engine& engine, const KeyRange& keys, Ordinal ordinal) {
  storage::Storage& storage = engine.storage;
  bool stays = false;
  bool has_verdict = false;
  for (const JournalEntry& step : storage.journal.of_event(ordinal)) {
    if (holds_another_key(storage, keys, step)) {
      storage.journal.clear_needs(step.step);
      stays = true;
      has_verdict |= step.verdict.has_value();
    } else {
      remove_steps(storage, {&step, 1});
    }
  }
  if (stays && !has_verdict) {
    storage.journal.append(
        {.ordinal = ordinal, .verdict = Verdict::discarded, .settled_at = engine.now});
  }
  return !stays;
}

}  // namespace

std::int64_t forget(Engine& engine, const KeyRange& keys) {
  storage::Storage& storage = engine.storage;
  const std::vector<Ordinal> ordinals = events_mentioning(engine, keys);
  erase_events(engine, ordinals);
  // What is written behind is rebuilt from rows that are about to go.
  storage.flush();

  std::vector<Ordinal> gone;
  std::vector<Ordinal> holders;
  for (const Ordinal ordinal : ordinals) {
    (remove_steps_of(engine, keys, ordinal) ? gone : holders).push_back(ordinal);
    storage.db.spill();
  }
  std::vector<Step> moves;  // By batches and seeds.
  storage.journal.each_mentioning(keys, [&](const JournalEntry& step) {
    moves.push_back(step.step);
    return true;
  });
  for (const Step step : moves) remove_steps(storage, std::array{storage.journal.at(step)});
  storage.details.remove(ordinals);
  for (const Ordinal ordinal : holders) storage.journal.clear_details(ordinal);
  storage.log.clear_ids(holders);
  storage.log.drop(gone);
  const std::int64_t count = std::ssize(ordinals) + storage.forget_names(keys);
  note_forgotten(engine, keys.low, !keys.is_one());
  storage.actions.add(
      {engine.now, "forget", "", 0, "", std::to_string(count) + " events forgotten"});
  return count;
}

}  // namespace inorder::engine
