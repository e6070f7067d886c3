#pragma once

// The stored numbers of verdicts, reasons, effects and flags, by name. They are macros so that SQL
// stays one literal: SQLite uses a partial index only if it can see the number in the statement.

#include <algorithm>
#include <array>
#include <string_view>

#include "model/state.hpp"

#define VERDICT_APPLIED " 0 "
#define VERDICT_STALE " 1 "
#define VERDICT_WAITING " 2 "
#define VERDICT_DELAYED " 3 "
#define VERDICT_PARKED " 4 "
#define VERDICT_DISCARDED " 5 "
#define VERDICT_UNHANDLED " 6 "
#define REASON_NONE " 0 "
#define REASON_TIE " 1 "
#define REASON_TIMEOUT " 2 "
#define REASON_LATE " 3 "
#define REASON_OLDER " 4 "
#define REASON_DELETED " 5 "
#define REASON_REPEAT " 6 "
#define REASON_AFTER " 7 "
#define REASON_GAP " 8 "
#define REASON_WINDOW " 9 "
#define REASON_FUTURE " 10 "
#define REASON_RETRY " 11 "
#define REASON_ERROR " 12 "
#define REASON_INVALID " 13 "
#define REASON_CONFLICT " 14 "
#define EFFECT_HISTORY " 0 "
#define EFFECT_LATEST " 2 "
#define EFFECT_SEQUENCE " 4 "
#define EFFECT_ADVANCED " 5 "
#define EFFECT_ERASED " 7 "
#define RANGE_SKIPPED " 1 "
#define FLAG_LISTS_NEEDS " 16 "
#define FLAG_ASKED_TO_WAIT " 32 "
#define FLAG_IS_AHEAD " 128 "
#define FLAG_STALLS_WINDOW " 256 "
#define FLAG_OVERTAKEN " 1024 "
#define FLAGS_WATCHING " 385 "
#define WOKEN_AT " -9223372036854775808 "  // The least time.

namespace inorder::storage {

/// From the lowest bit up.
inline constexpr std::array flag_bits{
    &Flags::timed_out,     &Flags::may_be_late,   &Flags::may_conflict, &Flags::released,
    &Flags::lists_needs,   &Flags::asked_to_wait, &Flags::lacked_need,  &Flags::is_ahead,
    &Flags::stalls_window, &Flags::was_ahead,     &Flags::overtaken,    &Flags::lacks_snapshot,
    &Flags::of_old_run,    &Flags::of_new_run};

constexpr std::int64_t bits_of(const Flags& flags) {
  std::int64_t bits = 0;
  for (std::size_t bit = 0; bit < flag_bits.size(); ++bit) {
    if (flags.*flag_bits[bit]) bits |= std::int64_t{1} << bit;
  }
  return bits;
}

/// True if the macros are the numbers of these values.
template <class T, std::size_t count>
consteval bool spells(std::string_view macros, const std::array<T, count>& values) {
  return std::ranges::all_of(values, [&](T value) {
    std::int64_t number = 0;
    for (macros.remove_prefix(1); macros.front() != ' '; macros.remove_prefix(1))
      number = 10 * number + (macros.front() - '0');
    macros.remove_prefix(1);
    return number == static_cast<std::int64_t>(value);
  });
}

static_assert(spells(VERDICT_APPLIED VERDICT_STALE VERDICT_WAITING VERDICT_DELAYED VERDICT_PARKED
                         VERDICT_DISCARDED VERDICT_UNHANDLED,
                     std::array{Verdict::applied, Verdict::stale, Verdict::waiting,
                                Verdict::delayed, Verdict::parked, Verdict::discarded,
                                Verdict::unhandled}));
static_assert(spells(REASON_NONE REASON_TIE REASON_TIMEOUT REASON_LATE REASON_OLDER REASON_DELETED
                         REASON_REPEAT REASON_AFTER REASON_GAP REASON_WINDOW REASON_FUTURE
                             REASON_RETRY REASON_ERROR REASON_INVALID REASON_CONFLICT,
                     std::array{Reason::none, Reason::tie, Reason::timeout, Reason::late,
                                Reason::older, Reason::deleted, Reason::repeat, Reason::after,
                                Reason::gap, Reason::window, Reason::future, Reason::retry,
                                Reason::error, Reason::invalid, Reason::conflict}));
static_assert(spells(EFFECT_HISTORY EFFECT_LATEST EFFECT_SEQUENCE EFFECT_ADVANCED EFFECT_ERASED,
                     std::array{Effect::history, Effect::latest, Effect::sequence, Effect::advanced,
                                Effect::erased}));
static_assert(spells(RANGE_SKIPPED, std::array{SkippedRange::Kind::skipped}));
static_assert(
    spells(FLAG_LISTS_NEEDS FLAG_ASKED_TO_WAIT FLAG_IS_AHEAD FLAG_STALLS_WINDOW FLAG_OVERTAKEN,
           std::array{bits_of({.lists_needs = true}), bits_of({.asked_to_wait = true}),
                      bits_of({.is_ahead = true}), bits_of({.stalls_window = true}),
                      bits_of({.overtaken = true})}));
static_assert(spells(FLAGS_WATCHING,
                     std::array{
                         bits_of({.timed_out = true, .is_ahead = true, .stalls_window = true})}));

}  // namespace inorder::storage
