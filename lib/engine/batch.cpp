#include "inorder/batch.hpp"

#include "engine/actions.hpp"
#include "engine/admit.hpp"
#include "engine/erase.hpp"
#include "engine/loop.hpp"
#include "engine/sequence.hpp"

namespace inorder {
namespace {

using engine::Engine;

/// Does one piece of a batch's work, and all that it releases.
template <class F>
auto step(Engine& state, const F& work) {
  if (state.run != nullptr) {
    throw Exception(Code::bad_call, "a handler cannot use the batch: use its Transaction");
  }
  return state.guarded([&] {
    auto result = work();
    engine::drain(state);
    return result;
  });
}

/// The same for an operator's action, which also marks work as due.
template <class F>
auto act(Engine& state, const F& work) {
  auto result = step(state, work);
  state.guarded([&] { engine::run_due(state); });
  return result;
}

std::int64_t erase_keys(Engine& state, const KeyRange& keys, const char* how) {
  if (keys.low.empty()) throw Exception(Code::bad_call, "erase needs a key, or the start of one");
  return act(state, [&] {
    const std::int64_t count = engine::erase(state, keys);
    state.tables.actions.add({state.now, "erase", keys.low, 0, "", std::to_string(count) + how});
    return count;
  });
}

void require_name(std::string_view name) {
  if (name.empty()) throw Exception(Code::bad_call, "a position or a reader needs a name");
}

}  // namespace

Admission Batch::ingest(const Event& event) {
  return step(engine(), [&] { return engine::admit(engine(), event); });
}

Admission Batch::reject(std::string_view bytes, std::string_view why, std::uint64_t digest) {
  return step(engine(), [&] {
    return engine::admit_unreadable(engine(), {.payload = std::string(bytes)}, std::string(why),
                                    digest);
  });
}

std::size_t Batch::arrivals() const { return engine().ledger.arrivals(); }

void Batch::save_position(std::string_view name, std::string_view value) {
  require_name(name);
  engine().guarded([&] { tables().positions.save(name, value); });
}

void Batch::mark_read(std::string_view reader, Step through) {
  require_name(reader);
  engine().guarded([&] { tables().positions.mark_read(reader, through); });
}

void Batch::forget_reader(std::string_view reader) {
  engine().guarded([&] { tables().positions.forget_reader(reader); });
}

std::int64_t Batch::retry(const Selection& which) {
  return act(engine(), [&] { return engine::retry(engine(), which); });
}

std::int64_t Batch::discard(const Selection& which) {
  return act(engine(), [&] { return engine::discard(engine(), which); });
}

Gap Batch::skip(std::string_view key) {
  Engine& state = engine();
  const std::optional<Gap> gap = engine::lowest_gap(state, key);
  if (!gap) {
    throw Exception(Code::not_found,
                    "there is no gap to skip in " + in_quotes(key) +
                        ": no event waits there, or its next number is still pending");
  }
  return act(state, [&] {
    engine::skip_gap(state, *gap);
    engine::follow_sequence(state, key);
    tables().actions.add({state.now, "skip", gap->key, 0, "",
                          std::to_string(gap->first) + " to " + std::to_string(gap->last)});
    return *gap;
  });
}

std::int64_t Batch::reset(std::string_view key) {
  const std::optional<Mark> mark = tables().marks.find(key);
  if (!mark && !tables().sequences.span_from(key, INT64_MIN)) {
    throw Exception(Code::not_found, "the key " + in_quotes(key) + " has no watermark to forget");
  }
  return act(engine(), [&] { return engine::reset(engine(), key, mark.value_or(Mark())); });
}

std::int64_t Batch::replay(std::string_view rule, Ordinal after, Ordinal through) {
  Engine& state = engine();
  const engine::BoundRule* found =
      state.rules.find(tables().rules.named(rule).value_or(whole_event));
  if (found == nullptr) throw Exception(Code::not_found, "there is no rule " + in_quotes(rule));
  return step(state, [&] {
    // A replay in several writes is recorded with its first.
    if (after == 0) tables().actions.add({state.now, "replay", "", 0, found->name});
    return engine::replay(state, *found, after, through);
  });
}

std::int64_t Batch::erase(std::string_view key) {
  return erase_keys(engine(), KeyRange::only(key), " erased");
}

std::int64_t Batch::erase_prefix(std::string_view prefix) {
  return erase_keys(engine(), KeyRange::starting(prefix), " erased, by prefix");
}

}  // namespace inorder
