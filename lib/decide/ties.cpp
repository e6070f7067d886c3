#include "decide/ties.hpp"

#include <compare>
#include <tuple>

#include "model/hash.hpp"
#include "model/version.hpp"

namespace inorder::decide {
namespace {

constexpr std::size_t placed_payload_bytes = 192;

std::strong_ordering by_declaration(const Contender& a, const Contender& b) {
  // The store numbered them as they were first declared, which is the one order that all share.
  if (!a.rule_position || !b.rule_position) return a.rule <=> b.rule;
  return std::tie(*a.rule_position, a.type_position) <=>
         std::tie(*b.rule_position, b.type_position);
}

bool wins_by_content(Ties ties, const Contender& a, const Contender& b) {
  const auto ids = std::pair(a.id.size(), a.id) <=> std::pair(b.id.size(), b.id);
  if (std::is_neq(ids)) return ties == Ties::lowest_id ? std::is_lt(ids) : std::is_gt(ids);
  if (b.erased) return false;  // Or what was erased would come back.
  if (const std::optional<bool> won = b.lost_to ? b.lost_to(b, a) : std::nullopt) return *won;
  return std::tie(a.event->payload, a.event->type, a.event->meta) >
         std::tie(b.event->payload, b.event->type, b.event->meta);
}

void append_tie_order(std::string& place, Ties ties, const Contender& event) {
  append_big_endian(place, static_cast<std::uint64_t>(event.window_turn), 3);
  append_big_endian(place, event.type_position, 3);

  std::string id;
  append_big_endian(id, event.id.size(), 4);
  id += event.id;
  for (const char byte : id) place += ties == Ties::lowest_id ? static_cast<char>(~byte) : byte;

  if (!event.id.empty()) return;
  const std::string& payload = event.event->payload;
  place.append(payload, 0, placed_payload_bytes);
  place += '\0';  // A payload sorts before those that start with it.
  if (payload.size() > placed_payload_bytes) append_big_endian(place, hash({}, payload).low, 8);

  if (event.event->meta.empty()) return;
  std::string fields;
  for (const auto& [name, value] : event.event->meta)
    (((fields += '+') += name) += '\0') += value + '\0';
  place.append(fields, 0, placed_payload_bytes);
  place += '\0';
  if (fields.size() > placed_payload_bytes) append_big_endian(place, hash({}, fields).low, 8);
}

}  // namespace

bool contradicts(const Contender& event, const Contender& holder) {
  return !holder.erased && (event.event->type != holder.event->type || !holder.is_like(event));
}

Contest contend(Ties ties, const Version& version, const Contender& event, const Version& watermark,
                const std::optional<Contender>& holder) {
  if (version > watermark) return {.wins = true};
  if (!holder) return {.reason = version == watermark ? Reason::repeat : Reason::older};
  if (holder->ordinal == event.ordinal) return {.reason = Reason::repeat};

  if (version < watermark) {
    // Older events are common, and other versions are other content, so bytes are enough here.
    const bool is_copy = !holder->erased && has_same_body(*event.event, *holder->event);
    return {.reason = is_copy ? Reason::repeat : Reason::older};
  }
  if (ties == Ties::park)
    return {.reason = contradicts(event, *holder) ? Reason::conflict : Reason::repeat};

  const bool same = holder->is_like(event);
  const Contest loses{.reason = same ? Reason::repeat : Reason::older};
  if (const auto declared = by_declaration(event, *holder);
      ties != Ties::arrival && std::is_neq(declared)) {
    return std::is_gt(declared) ? Contest{.wins = true} : loses;
  }
  const bool wins = ties == Ties::arrival ? event.ordinal > holder->ordinal
                                          : wins_by_content(ties, event, *holder);
  if (!same) return {wins, Reason::tie};
  return wins ? Contest{.wins = true} : loses;
}

std::string place_of(const Version& version) { return std::string(version.bytes()); }

std::string place_of(Numbers numbers) {
  return numbers.empty() ? place_of(Version(numbers.last)) + '+' : place_of(Version(numbers.first));
}

std::string place_of(const Version& version, Ties ties, const Contender& event) {
  std::string place = place_of(version);
  if (!go_by_arrival(ties)) append_tie_order(place, ties, event);
  append_big_endian(place, static_cast<std::uint64_t>(event.ordinal), 6);
  return place;
}

}  // namespace inorder::decide
