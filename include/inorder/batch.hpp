#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "inorder/transaction.hpp"
#include "inorder/verdict.hpp"

namespace inorder {

struct Admission {
  Ordinal ordinal = 0;
  bool duplicate = false;
};

/// Which pending verdicts an action takes: those that match every field that is set.
struct Selection {
  std::optional<Ordinal> ordinal{};
  std::optional<std::string> rule{};
  std::optional<Reason> reason{};
};

/// Whether `replay` may give a rule events that a rule which has gone has run. If the one is the
/// other renamed, they would run twice: give it `was` instead.
enum class Rerun : std::uint8_t { refuse, allow };

/// One write in progress, lent by `Store::write`. All of it commits, or none.
class Batch : public Writer {
 public:
  explicit Batch(detail::Context& context) : Writer(context) {}

  /// Logs the event, asks its rules, and runs all that it releases. The receipt has the verdicts.
  Admission ingest(const Event& event);

  /// The same, but a known id makes it a duplicate whatever it holds. This is for a backfill, which
  /// cannot spell an event as its sender did. So the sender's own event is a duplicate of it too,
  /// unless a sequence takes that: there, other content may be the sign of a restart.
  Admission backfill(const Event& event);

  /// Logs input that could not be made into an event, parked as invalid. The same bytes and meta
  /// again are a duplicate. If `bytes` is only the start of the input, `digest` is any hash of the
  /// whole. If its `type` could be read, `erase` finds it by the keys that the rules would give it.
  Admission reject(std::string_view bytes, std::string_view why, std::uint64_t digest = 0,
                   const decltype(Event::meta)& meta = {}, std::string_view type = {});

  /// How many events this write has taken so far, duplicates included.
  [[nodiscard]] std::size_t arrivals() const;

  /// Keeps a broker's offset or a sync token, in the same commit as the events that it covers.
  void save_position(std::string_view name, std::string_view value);

  /// Saves a named reader's place among the applied events. `prune` keeps what lies above it,
  /// until `forget_reader`. Throws for a step past the last.
  void mark_read(std::string_view reader, Step through);
  void forget_reader(std::string_view reader);

  // The operator actions. Each is recorded and marks work due. The work of this process's rules
  // runs at once; the rest is left for a process that has those rules.

  /// Decides parked and delayed events again, with their retries restored. A late one then runs,
  /// and so does a conflict, which only its ordinal or `Reason::conflict` selects. `Reason::after`
  /// selects waiting events too, for a rule whose `after` was mended. Input that could not be read
  /// goes to `Rules::read_again_by`.
  /// Returns how many were selected.
  std::int64_t retry(const Selection& which);

  /// Gives pending events up. A number in a sequence counts as skipped.
  std::int64_t discard(const Selection& which);

  /// Passes a sequence's lowest gap, and returns it. Throws if there is none to pass.
  Gap skip(std::string_view key);

  /// Forgets a key's watermark, and decides again what its holder beat, parked or kept
  /// waiting. Returns how many those are. Throws `Code::not_found` if there is nothing to forget.
  /// With `from`, it decides again only what came at that ordinal or later. It never picks an event
  /// that is dated ahead of the clock.
  std::int64_t reset(std::string_view key, Ordinal from = 0);

  /// Offers the logged events in (`after`, `through`] to one of this process's rules, unless it has
  /// seen them. Returns how many it took. `Store::replay` does the whole log in small writes.
  std::int64_t replay(std::string_view rule, Ordinal after = 0, Ordinal through = INT64_MAX,
                      Rerun rerun = Rerun::refuse);

  /// Runs a mended handler a second time on what its rule has applied since a time and the log
  /// still has, in the same order. It passes over an event whose key another rule now holds, or
  /// whose key or prerequisite is deleted. No verdict changes. Returns how many it ran, and throws
  /// if the handler fails. `Store::replay_again` does it in small writes.
  std::int64_t replay_again(std::string_view rule, Time since = Time::min());
};

}  // namespace inorder
