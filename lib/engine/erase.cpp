#include "engine/erase.hpp"

#include <algorithm>
#include <iterator>

#include "engine/action.hpp"
#include "engine/forget.hpp"
#include "engine/handler.hpp"
#include "engine/record.hpp"
#include "engine/timeline.hpp"
#include "inorder/transaction.hpp"

namespace inorder {
namespace engine {
namespace {

void sort_once_each(std::vector<Ordinal>& ordinals) {
  std::ranges::sort(ordinals);
  ordinals.erase(std::unique(ordinals.begin(), ordinals.end()), ordinals.end());
  std::erase(ordinals, 0);
}

/// Giving it up would leave its key undeleted, and let later events under that run.
bool is_pending_tombstone(Engine& engine, Ordinal ordinal) {
  return std::ranges::any_of(engine.storage.pending.of_event(ordinal), [&](const Pending& pending) {
    return pending.reason != Reason::invalid && engine.storage.rules.at(pending.rule).tombstone;
  });
}

std::int64_t erase_on_request(Engine& engine, std::vector<Ordinal> ordinals) {
  std::erase_if(ordinals, [&](Ordinal ordinal) { return is_pending_tombstone(engine, ordinal); });
  return erase_events(engine, std::move(ordinals));
}

std::int64_t erase_keys(Engine& engine, const KeyRange& keys) {
  const std::int64_t count = erase_on_request(engine, events_mentioning(engine, keys));
  engine.storage.actions.add(
      {engine.now, "erase", keys.low, 0, "",
       std::to_string(count) + " erased" + (keys.is_one() ? "" : by_prefix)});
  return count;
}

std::int64_t erase_one(Engine& engine, Ordinal ordinal) {
  const std::int64_t count = erase_on_request(engine, {ordinal});
  engine.storage.actions.add(
      {engine.now, "erase", "", ordinal, "", std::to_string(count) + " erased"});
  return count;
}

/// A batch's request is carried out at once, and a handler's once it has succeeded.
template <class What, class Act>
std::int64_t request(Engine& engine, std::vector<What> Requests::* list, const What& what,
                     const Act& act) {
  if (engine.run == nullptr) return do_action(engine, [&] { return act(engine, what); });
  (engine.run->requests.*list).push_back(what);
  return 0;
}

template <class Act>
std::int64_t request_keys(Engine& engine, std::vector<KeyRange> Requests::* list,
                          const KeyRange& keys, const Act& act) {
  if (keys.low.empty())
    throw Exception(Code::bad_call, "erase and forget need a key, or the start of one");
  if (Run* run = engine.run; run != nullptr && run->again) {
    // A log-out that runs again must spare the session that came after it.
    std::vector<Ordinal> ordinals = events_mentioning(engine, keys);
    if (std::erase_if(ordinals, [&](Ordinal each) { return each > run->subject.ordinal; }) != 0) {
      std::ranges::copy_if(ordinals, std::back_inserter(run->requests.events_to_erase),
                           [&](Ordinal each) { return engine.storage.log.has_content(each); });
      return 0;
    }
  }
  return request(engine, list, keys, act);
}

}  // namespace

std::vector<Ordinal> events_mentioning(Engine& engine, const KeyRange& keys) {
  std::vector<Ordinal> ordinals;
  engine.storage.journal.each_mentioning(keys, [&](const JournalEntry& entry) {
    ordinals.push_back(entry.ordinal);
    return true;
  });
  engine.storage.pending.each_mentioning(
      keys, [&](const storage::PendingRef& ref) { ordinals.push_back(ref.ordinal); });
  sort_once_each(ordinals);
  return ordinals;
}

std::int64_t erase_events(Engine& engine, std::vector<Ordinal> ordinals) {
  storage::Storage& storage = engine.storage;
  sort_once_each(ordinals);
  std::erase_if(ordinals, [&](Ordinal ordinal) { return !storage.log.has_content(ordinal); });
  if (ordinals.empty()) return 0;
  note_erased(engine, ordinals);
  storage.log.blank(ordinals);
  engine.waiting_events.clear();
  storage.details.remove(ordinals);  // An error may quote the payload.
  for (const Ordinal ordinal : ordinals) {
    storage.journal.clear_details(ordinal);
    storage.pruned_ids.note_erased(ordinal);
    for (const Pending& pending : storage.pending.of_event(ordinal))
      discard(engine, pending, "erased");
  }
  ++storage.state.erasures;
  return std::ssize(ordinals);
}

void erase_for_tombstones(Engine& engine) {
  std::vector<Ordinal> ordinals = std::exchange(engine.under_erased_keys, {});
  for (const std::string& key : std::exchange(engine.erased_keys, {})) {
    std::ranges::copy(events_mentioning(engine, KeyRange::only(key)), std::back_inserter(ordinals));
  }
  if (!ordinals.empty()) erase_events(engine, std::move(ordinals));
  Requests& asked = engine.write.requests;
  for (const KeyRange& keys : std::exchange(asked.keys_to_erase, {})) erase_keys(engine, keys);
  for (const Ordinal ordinal : std::exchange(asked.events_to_erase, {})) erase_one(engine, ordinal);
  for (const KeyRange& keys : std::exchange(asked.keys_to_forget, {})) forget(engine, keys);
}

}  // namespace engine

using engine::Requests;

std::int64_t Writer::erase(std::string_view key) {
  return engine::request_keys(*context_.engine, &Requests::keys_to_erase, KeyRange::only(key),
                              engine::erase_keys);
}

std::int64_t Writer::erase_prefix(std::string_view prefix) {
  return engine::request_keys(*context_.engine, &Requests::keys_to_erase,
                              KeyRange::starting(prefix), engine::erase_keys);
}

std::int64_t Writer::erase_event(Ordinal ordinal) {
  if (ordinal < 1 || ordinal > context_.storage.log.last()) {
    throw Exception(Code::not_found, "event " + std::to_string(ordinal) + " is not in the log");
  }
  return engine::request(*context_.engine, &Requests::events_to_erase, ordinal, engine::erase_one);
}

std::int64_t Writer::erase_id(std::string_view id) {
  const std::vector<Ordinal> ordinals = context_.storage.log.with_id(id);
  if (ordinals.empty())
    throw Exception(Code::not_found, "no event in the log has the id " + in_quotes(id));
  std::int64_t count = 0;
  for (const Ordinal ordinal : ordinals) count += erase_event(ordinal);
  return count;
}

std::int64_t Writer::forget(std::string_view key) {
  return engine::request_keys(*context_.engine, &Requests::keys_to_forget, KeyRange::only(key),
                              engine::forget);
}

std::int64_t Writer::forget_prefix(std::string_view prefix) {
  return engine::request_keys(*context_.engine, &Requests::keys_to_forget,
                              KeyRange::starting(prefix), engine::forget);
}

}  // namespace inorder
