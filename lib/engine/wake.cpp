#include "engine/wake.hpp"

#include <algorithm>

namespace inorder::engine {
namespace {

/// Wakes what a search of the pending verdicts finds. The table cannot change during the search,
/// so everything goes into the queue first, and other processes' work is then taken out again.
template <class Search>
void wake_all(Engine& engine, Cause cause, const Search& search) {
  const auto from = std::ssize(engine.queue);
  search([&](const storage::PendingRef& ref) {
    engine.queue.push_back({ref.ordinal, static_cast<std::int32_t>(ref.rule), ref.reason, cause});
  });
  const auto left =
      std::remove_if(engine.queue.begin() + from, engine.queue.end(), [&](const Work& work) {
        if (engine.rules.serves(work.rule)) return false;
        if (cause == Cause::released) {
          Pending pending = engine.storage.pending.at(work.ordinal, work.rule);
          pending.flags.released = true;
          engine.storage.pending.replace(pending);
        }
        engine.storage.pending.mark_woken(work.ordinal, work.rule);
        return true;
      });
  engine.queue.erase(left, engine.queue.end());
  if (cause == Cause::released) return;

  // The store numbers rules as it first met them, which need not be how they are declared now.
  const auto in_turn = [&](const Work& a, const Work& b) {
    return a.ordinal != b.ordinal ? a.ordinal < b.ordinal
                                  : engine.rules.rank(a.rule) < engine.rules.rank(b.rule);
  };
  if (!std::is_sorted(engine.queue.begin() + from, engine.queue.end(), in_turn)) {
    std::sort(engine.queue.begin() + from, engine.queue.end(), in_turn);
  }
}

}  // namespace

void wake(Engine& engine, const storage::PendingRef& ref, Cause cause) {
  wake_all(engine, cause, [&](const auto& visit) { visit(ref); });
}

void wake_waiters(Engine& engine, std::string_view key, const StoredWatermark& watermark,
                  bool was_set) {
  storage::PendingTable& pending = engine.storage.pending;
  if (watermark.kind == Effect::erased) engine.erased_keys.emplace_back(key);
  if (!pending.any()) return;

  if (watermark.deleted()) {
    wake_all(engine, Cause::woken, [&](const auto& visit) {
      pending.each_mentioning(KeyRange::only(key), [&](const storage::PendingRef& ref) {
        if (ref.rule != whole_event) visit(ref);
      });
    });
  } else if (was_set) {
    wake_all(engine, Cause::woken,
             [&](const auto& visit) { pending.take_askers(key, watermark.version, visit); });
  } else {
    wake_all(engine, Cause::key_set, [&](const auto& visit) {
      pending.each_waiter(key, watermark.version, visit);
      pending.take_askers(key, watermark.version, [](const storage::PendingRef&) {});
    });
  }
}

bool release_below(Engine& engine, const Pending& event, std::string_view place) {
  // They could only wait for that retry, and are released when it ends.
  if (engine.storage.pending.has_retry_below(event.key, place)) return false;
  const std::size_t queued = engine.queue.size();
  wake_all(engine, Cause::released, [&](const auto& visit) {
    engine.storage.pending.each_placed(event.key, Reason::window, place,
                                       [&](const storage::PendingRef& ref) {
                                         if (ref.ordinal != event.ordinal) visit(ref);
                                         return true;
                                       });
  });
  return engine.queue.size() > queued;
}

}  // namespace inorder::engine
