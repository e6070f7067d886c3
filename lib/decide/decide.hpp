#pragma once

// How a rule decides. Plain values in, a plain value out: no SQL, and no clock.

#include <cstddef>
#include <optional>
#include <string>

#include "decide/ties.hpp"
#include "inorder/rule.hpp"
#include "model/state.hpp"

namespace inorder::decide {

/// Where an event's numbers stand in their sequence.
struct Turn {
  enum class Fate : std::uint8_t {
    open,     ///< They can still run in turn, now or later.
    missed,   ///< They were skipped, or are below the first.
    ran,      ///< Another event ran with one of them: `Facts::rival`, unless that was pruned.
    covered,  ///< A snapshot or an `advance` passed them.
  };

  std::int64_t first = 0;
  std::int64_t next = 0;
  Fate fate = Fate::open;
  bool is_first_seen = false;  ///< With `first = any`, the sequence starts at this event.
  Ordinal ran_earlier = 0;     ///< The same event in an earlier run of the sequence.
  Ordinal parked_from = 0;     ///< The first event of a new run that is parked.
};

/// What the store knows that bears on one claim.
struct Facts {
  std::optional<StoredWatermark> watermark{};  ///< Of its key.
  std::string disagreement{};  ///< How the holder's rule orders the key, if otherwise.
  std::optional<Ordinal>
      deleted_by{};  ///< The tombstone of its key or a prerequisite; 0 if seeded.
  std::optional<std::size_t> missing{};  ///< The first prerequisite that is not set.
  std::optional<Contender> rival{};      ///< The holder, unless the claim is above it. See `Turn`.
  Turn turn{};
  std::optional<Version> greatest_expired{};  ///< Of its rule's keys, if its own is not set.
  bool expired = false;                       ///< It is decided now because its deadline has come.
};

/// What running an event does to the numbers of its sequence.
enum class Passes : std::uint8_t {
  nothing,
  in_turn,
  late,      ///< They had been missed.
  snapshot,  ///< All up to its own.
};

/// `Verdict::applied` means that the handler is to run.
struct Ruling : Standing {
  std::optional<Effect> effect{};   ///< On its key, if the handler succeeds.
  Passes passes = Passes::nothing;  ///< Likewise.
  bool starts_sequence = false;     ///< With `first = any`, no lower number will run in turn.
};

/// The question put to a rule: when the event arrives, and again each time that it is woken.
struct Case {
  const Policy& policy;
  const Claim& claim;  ///< With `wrap`, its version has been unwrapped.
  const Contender& event;
  const Standing& before;  ///< Its pending verdict. The first time, one with no reason.
  Time now;
};

Ruling rule_on(const Case& question, const Facts& facts);

/// In place of a ruling to run, while a lower version in its window is being retried.
Ruling behind_retry(Ruling&& ruling);

/// In a sequence.
Numbers numbers_of(const Claim& claim);

/// Why an event of a run that has ended is parked.
inline constexpr const char* of_old_run =
    "its number belongs to the count before its key began again";

/// For an event that could not be read.
Ruling invalid(std::string why, const Standing* before);

// What becomes of a ruling to run, if the handler does not succeed.

Ruling after_failure(const Case& question, Ruling&& ruling, std::string error, bool is_final);
Ruling after_retry_in(const Case& question, Ruling&& ruling, Duration pause);
Ruling after_wait_for(const Case& question, Ruling&& ruling, std::string key, Version until,
                      const std::optional<StoredWatermark>& its_watermark, bool expired);

/// The value of a counter with `count` values that is nearest to `near`. Half way counts as ahead.
std::int64_t unwrap(std::int64_t number, std::int64_t near, std::int64_t count);

}  // namespace inorder::decide
