#include "engine/admit.hpp"

#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>

#include "engine/facts.hpp"
#include "engine/loop.hpp"
#include "engine/record.hpp"
#include "engine/restart.hpp"
#include "storage/backfills.hpp"

namespace inorder::engine {
namespace {

using storage::Fingerprint;

constexpr std::size_t kept_of_oversize = 1024;

struct Earlier {
  Ordinal ordinal = 0;
  bool same = false;  ///< It has the same type and payload, or was erased.
};

std::optional<Earlier> find_earlier(Engine& engine, Fingerprint fingerprint, const Event& event) {
  storage::Storage& storage = engine.storage;
  for (const Ordinal ordinal : storage.ids.candidates(fingerprint)) {
    if (const auto logged = storage.log.find(ordinal)) {
      if (logged->fingerprint != fingerprint || logged->id != event.id) continue;
      return Earlier{ordinal, logged->erased || (logged->type == event.type &&
                                                 engine.rules.have_same_content(*logged, event))};
    }
    if (const auto pruned = storage.pruned_ids.find(ordinal)) {
      if (pruned->fingerprint != fingerprint || pruned->id != event.id) continue;
      // A process with no rules keeps the digest of the bytes, as format 1 did.
      return Earlier{
          ordinal,
          !pruned->digest || pruned->digest == storage.ids.digest(event) ||
              pruned->digest == storage.ids.digest(engine.rules.by_content(event).value_or(event))};
    }
  }
  return std::nullopt;
}

Admission duplicate_of(Engine& engine, Ordinal first) {
  const Admission admission{first, true};
  engine.receipt.arrived(admission);
  return admission;
}

Admission admit_new(Engine& engine, const Event& event, std::optional<Fingerprint> fingerprint) {
  const Admission admission = append(engine, event, fingerprint);
  offer(engine, event, admission.ordinal, engine.now, {});
  return admission;
}

/// For an event whose id came before with other content. From now on it is known by all it holds.
Admission admit_conflict(Engine& engine, const Event& event, Ordinal first_with_id) {
  storage::Ids& ids = engine.storage.ids;
  const std::optional<Event> content = engine.rules.by_content(event);
  const Fingerprint fingerprint = ids.of_whole(content.value_or(event));
  std::optional<Earlier> earlier = find_earlier(engine, fingerprint, event);
  // Format 1, and a process with no rules, go by the bytes.
  if (!earlier && content) earlier = find_earlier(engine, ids.of_whole(event), event);
  if (earlier) return duplicate_of(engine, earlier->ordinal);
  if (repeats_backfill(engine, event, first_with_id)) return duplicate_of(engine, first_with_id);
  if (reuses_retired_id(engine, event, first_with_id)) return admit_new(engine, event, fingerprint);

  const Admission admission = append(engine, event, fingerprint);
  park_conflict(engine, event, admission.ordinal, first_with_id);
  return admission;
}

std::string past_limit(const Event& event, const Limits& limits) {
  if (event.type.empty()) return "the event has no type";
  std::size_t bytes = event.payload.size();
  for (const auto& [name, value] : event.meta) {
    if (!is_text(name) || !is_text(value)) return "a field of its meta is not UTF-8 text";
    bytes += name.size() + value.size();
  }
  if (bytes > limits.payload_bytes) return too_long("the payload", bytes, limits.payload_bytes);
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
  storage::Ids& ids = engine.storage.ids;
  std::optional<Fingerprint> fingerprint;
  std::optional<Earlier> earlier;
  if (!event.id.empty()) {
    fingerprint = ids.of_id(event.id);
    earlier = find_earlier(engine, *fingerprint, event);
  }
  if (!earlier) return admit_new(engine, event, fingerprint);
  if (earlier->same || (engine.rules.on_conflict == OnConflict::duplicate && !id_is_digest)) {
    return duplicate_of(engine, earlier->ordinal);
  }
  return admit_conflict(engine, event, earlier->ordinal);
}

}  // namespace

Admission admit(Engine& engine, const Event& event) {
  if (std::string why = past_limit(event, engine.options.limits); !why.empty()) {
    return admit_unreadable(engine, event, std::move(why), 0);
  }
  if (!event.id.empty() || !engine.rules.ids_from_content)
    return admit_identified(engine, event, false);
  const std::optional<Event> content = engine.rules.by_content(event);
  Event named = event;
  if (content && engine.storage.state.format_1_through != 0) {
    named.id = content_id(event);  // Format 1 made ids of the bytes.
    if (const auto earlier = find_earlier(engine, engine.storage.ids.of_id(named.id), named)) {
      return duplicate_of(engine, earlier->ordinal);
    }
  }
  named.id = content_id(content ? *content : event);
  return admit_identified(engine, named, true);
}

Admission admit_unless_known(Engine& engine, const Event& event) {
  const std::optional<Earlier> earlier =
      event.id.empty() ? std::nullopt
                       : find_earlier(engine, engine.storage.ids.of_id(event.id), event);
  if (earlier) return duplicate_of(engine, earlier->ordinal);
  const Admission admission = admit(engine, event);
  if (!admission.duplicate && !event.id.empty())
    storage::Backfills(engine.storage.db).add(admission.ordinal);
  return admission;
}

Admission admit_unreadable(Engine& engine, const Event& input, std::string why,
                           std::uint64_t digest, std::string_view likely_type) {
  const auto within = [](const std::string& bytes, std::size_t limit) {
    return std::string(bytes.size() > limit ? clip(bytes, kept_of_oversize) : bytes);
  };
  const Limits& limits = engine.options.limits;
  Event kept{within(input.type, limits.name_bytes), within(input.payload, limits.payload_bytes),
             within(input.id, limits.name_bytes)};
  for (const auto& [name, value] : input.meta) {
    if (is_text(name) && is_text(value))
      kept.meta.emplace(within(name, limits.name_bytes), within(value, limits.name_bytes));
  }
  // The odd digest keeps it apart from a conflict, and from itself under a higher limit.
  const Fingerprint fingerprint = engine.storage.ids.of_whole(input, 2 * digest + 1);
  if (const auto earlier = find_earlier(engine, fingerprint, kept))
    return duplicate_of(engine, earlier->ordinal);
  // It keeps the keys that the rules would give it, so that `erase` can find it. But the limit on
  // payloads is there to spare the rules, too.
  const std::string type(kept.type.empty() ? likely_type : kept.type);
  std::vector<std::string> keys;
  if (!type.empty() && input.payload.size() <= limits.payload_bytes)
    keys = keys_in(engine, {type, kept.payload, kept.id, kept.meta});
  const Admission admission = append(engine, kept, fingerprint);
  record(engine, admission.ordinal, whole_event, {.after = std::move(keys)},
         decide::invalid(std::move(why), nullptr), nullptr);
  return admission;
}

void park_conflict(Engine& engine, const Event& event, Ordinal ordinal, Ordinal first_with_id) {
  decide::Ruling conflict = settled_as(Verdict::parked);
  conflict.reason = Reason::conflict;
  conflict.beaten_by = first_with_id;
  conflict.detail = "event " + std::to_string(first_with_id) + " has this id and other content";
  if (const std::optional<Numbers> numbers = numbers_in(engine, event)) {
    conflict.version = numbers->last;
    if (numbers->first != numbers->last) conflict.range_from = numbers->first;
  }
  record(engine, ordinal, whole_event, {.after = keys_in(engine, event)}, conflict, nullptr);
  watch_for_restart(engine, ordinal, event);
}

Admission append(Engine& engine, const Event& event, std::optional<Fingerprint> fingerprint) {
  const Admission admission{engine.storage.log.append(event, engine.now, fingerprint), false};
  engine.storage.ids.appended(fingerprint);
  engine.receipt.arrived(admission);
  return admission;
}

}  // namespace inorder::engine
