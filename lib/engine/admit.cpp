#include "engine/admit.hpp"

#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>

#include "engine/facts.hpp"
#include "engine/loop.hpp"
#include "engine/record.hpp"

namespace inorder::engine {
namespace {

using tables::Fingerprint;

constexpr std::size_t kept_of_oversize = 1024;

struct Earlier {
  Ordinal ordinal = 0;
  bool same = false;  ///< It has the same type and payload, or was erased.
};

std::optional<Earlier> find_earlier(tables::Tables& tables, Fingerprint fingerprint,
                                    const Event& event) {
  for (const Ordinal ordinal : tables.ids.candidates(fingerprint)) {
    if (const auto logged = tables.log.find(ordinal)) {
      if (logged->fingerprint != fingerprint || logged->id != event.id) continue;
      return Earlier{ordinal, logged->erased ||
                                  (logged->type == event.type && logged->payload == event.payload)};
    }
    if (const auto pruned = tables.pruned_ids.find(ordinal)) {
      if (pruned->fingerprint != fingerprint || pruned->id != event.id) continue;
      return Earlier{ordinal, !pruned->digest || pruned->digest == tables.ids.digest(event)};
    }
  }
  return std::nullopt;
}

Admission duplicate_of(Engine& engine, Ordinal first) {
  const Admission admission{first, true};
  engine.ledger.arrived(admission);
  return admission;
}

/// Logs an event that no rule is asked about, known from then on by all that it holds.
Admission park(Engine& engine, const Event& event, Fingerprint fingerprint,
               const decide::Ruling& ruling) {
  if (const auto earlier = find_earlier(engine.tables, fingerprint, event)) {
    return duplicate_of(engine, earlier->ordinal);
  }
  const Admission admission = append(engine, event, fingerprint);
  // A conflict keeps the keys that the rules would give it, so that `erase` can find it.
  const Claim mentions{.after = ruling.reason == Reason::conflict ? keys_in(engine, event)
                                                                  : std::vector<std::string>()};
  record(engine, admission.ordinal, whole_event, mentions, ruling, nullptr);
  return admission;
}

std::string past_limit(const Event& event, const Limits& limits) {
  if (event.type.empty()) return "the event has no type";
  if (event.payload.size() > limits.payload_bytes) {
    return too_long("the payload", event.payload.size(), limits.payload_bytes);
  }
  if (event.type.size() > limits.name_bytes)
    return too_long("the type", event.type.size(), limits.name_bytes);
  if (event.id.size() > limits.name_bytes)
    return too_long("the id", event.id.size(), limits.name_bytes);
  return {};
}

std::string content_id(const Event& event) {
  const Digest digest = hash_content({}, event);
  std::array<unsigned char, 16> bytes{};
  boost::endian::store_little_u64(bytes.data(), digest.low);
  boost::endian::store_little_u64(bytes.data() + 8, digest.high);
  std::string id(2 * bytes.size(), '0');
  boost::algorithm::hex_lower(bytes, id.begin());
  return id;
}

Admission admit_identified(Engine& engine, const Event& event, bool id_is_digest) {
  tables::Ids& ids = engine.tables.ids;
  std::optional<Fingerprint> fingerprint;
  std::optional<Earlier> earlier;
  if (!event.id.empty()) {
    fingerprint = ids.of_id(event.id);
    earlier = find_earlier(engine.tables, *fingerprint, event);
  }
  if (!earlier) {
    const Admission admission = append(engine, event, fingerprint);
    offer(engine, event, admission.ordinal, engine.now, {});
    return admission;
  }
  if (earlier->same || (engine.rules.on_conflict == OnConflict::duplicate && !id_is_digest)) {
    return duplicate_of(engine, earlier->ordinal);
  }
  decide::Ruling conflict;
  conflict.verdict = Verdict::parked;
  conflict.reason = Reason::conflict;
  conflict.beaten_by = earlier->ordinal;
  conflict.detail = "event " + std::to_string(earlier->ordinal) + " has this id and other content";
  return park(engine, event, ids.of_whole(event), conflict);
}

}  // namespace

Admission admit(Engine& engine, const Event& event) {
  if (std::string why = past_limit(event, engine.options.limits); !why.empty()) {
    return admit_unreadable(engine, event, std::move(why), 0);
  }
  if (!event.id.empty() || !engine.rules.ids_from_content)
    return admit_identified(engine, event, false);
  return admit_identified(engine, {event.type, event.payload, content_id(event)}, true);
}

Admission admit_unreadable(Engine& engine, const Event& input, std::string why,
                           std::uint64_t digest) {
  const auto within = [](const std::string& bytes, std::size_t limit) {
    return std::string(bytes.size() > limit ? clip(bytes, kept_of_oversize) : bytes);
  };
  const Limits& limits = engine.options.limits;
  const Event kept{within(input.type, limits.name_bytes),
                   within(input.payload, limits.payload_bytes),
                   within(input.id, limits.name_bytes)};
  // The odd digest keeps it apart from a conflict, and from itself under a higher limit.
  return park(engine, kept, engine.tables.ids.of_whole(input, 2 * digest + 1),
              decide::invalid(std::move(why), nullptr));
}

Admission append(Engine& engine, const Event& event, std::optional<Fingerprint> fingerprint) {
  const Admission admission{engine.tables.log.append(event, engine.now, fingerprint), false};
  engine.tables.ids.appended(fingerprint);
  engine.ledger.arrived(admission);
  return admission;
}

}  // namespace inorder::engine
