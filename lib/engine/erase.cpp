#include "engine/erase.hpp"

#include <algorithm>

#include "engine/record.hpp"

namespace inorder::engine {
namespace {

/// How many steps one tombstone may add to the index, so that a backlog never stalls a commit.
constexpr std::size_t steps_indexed_at_once = 20'000;

std::int64_t erase_events(Engine& engine, std::vector<Ordinal> ordinals) {
  tables::Tables& tables = engine.tables;
  std::ranges::sort(ordinals);
  std::int64_t erased = 0;
  for (const Ordinal ordinal : ordinals) {
    if (!tables.log.blank(ordinal)) continue;
    ++erased;
    tables.steps.clear_details(ordinal);  // An error may quote the payload.
    for (const Held& held : tables.held.of_event(ordinal)) discard(engine, held, "erased");
  }
  if (erased != 0) {
    ++tables.state.erasures;
    tables.state.save();
  }
  return erased;
}

void add_mentions(Engine& engine, const KeyRange& keys, std::vector<Ordinal>& ordinals) {
  engine.tables.mentions.each(keys, [&](Ordinal ordinal) { ordinals.push_back(ordinal); });
  engine.tables.held.each_mentioning(
      keys, [&](const tables::HeldRef& ref) { ordinals.push_back(ref.ordinal); });
}

}  // namespace

std::int64_t erase(Engine& engine, const KeyRange& keys) {
  std::vector<Ordinal> ordinals;
  add_mentions(engine, keys, ordinals);
  return erase_events(engine, std::move(ordinals));
}

void erase_for_tombstones(Engine& engine) {
  std::vector<Ordinal> ordinals = std::exchange(engine.events_to_erase, {});
  for (const std::string& key : std::exchange(engine.keys_to_erase, {})) {
    engine.tables.mentions.catch_up(steps_indexed_at_once);
    add_mentions(engine, KeyRange::only(key), ordinals);
  }
  if (!ordinals.empty()) erase_events(engine, std::move(ordinals));
}

}  // namespace inorder::engine
