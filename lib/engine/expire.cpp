#include "engine/expire.hpp"

#include <algorithm>

#include "engine/facts.hpp"
#include "engine/timeline.hpp"

namespace inorder::engine {
namespace {

/// True if the rule has this key, though one that has gone set it, as after a change of its name.
bool inherits(Engine& engine, const BoundRule& rule, std::string_view key,
              const StoredWatermark& watermark) {
  const storage::StoredRule& gone = engine.storage.rules.at(watermark.rule);
  if (gone.current || gone.ordering != rule.ordering || gone.tombstone != rule.policy.tombstone ||
      engine.rules.find(watermark.rule) != nullptr) {
    return false;
  }
  if (!rule.key_template.empty() && rule.key_template == key_template_of(gone)) return true;
  const std::optional<storage::LogEntry> holder = engine.storage.log.find(watermark.holder);
  if (!holder || holder->erased || !type_position(rule, holder->type)) return false;
  const Reading reading = read_claim(engine, rule, *holder);
  return reading.taken && reading.claim.key == key;
}

/// What a handler set with `advance` is not its rule's key. What its seed set is.
bool expires_by(Engine& engine, const BoundRule& rule, std::string_view key,
                const StoredWatermark& watermark) {
  return rule.policy.expire && (watermark.kind != Effect::advanced || watermark.holder == 0) &&
         (watermark.rule == rule.id || inherits(engine, rule, key, watermark));
}

/// The rule whose `expire` a key goes by, or null.
const BoundRule* expiring_rule(Engine& engine, std::string_view key,
                               const StoredWatermark& watermark) {
  for (const BoundRule& rule : engine.rules.all()) {
    if (expires_by(engine, rule, key, watermark)) return &rule;
  }
  return nullptr;
}

bool is_old(const Calendar& calendar, const BoundRule& rule, const JournalEntry& step) {
  // What came before the clock was set has an age only where jumps of the clock were recorded.
  const Time limit = calendar.limit_for_step(step.step, rule.policy.expire);
  const bool has_no_age = step.settled_at < clock_is_set_from && limit >= clock_is_set_from;
  return step.settled_at < limit && !has_no_age;
}

bool must_stay(Engine& engine, const Calendar& calendar, const BoundRule& rule,
               std::string_view key, const StoredWatermark& watermark) {
  // Its version becomes the least that a new key may have, so that must be long past too.
  if (rule.policy.order == Order::latest && !watermark.version.empty() &&
      watermark.version.front() >=
          nanoseconds(earlier_by(calendar.now(), rule.policy.expire.value()))) {
    return true;
  }
  bool is_needed = false;
  engine.storage.pending.each_mentioning(KeyRange::only(key),
                                         [&](const storage::PendingRef&) { is_needed = true; });
  return is_needed;
}

/// Without templates to compare, rules that agree in all else may be building the same keys.
bool may_share_keys(const BoundRule& a, const BoundRule& b) {
  if (!a.policy.tombstone && a.ordering != b.ordering) return false;
  if (!a.key_template.empty() && !b.key_template.empty()) return a.key_template == b.key_template;
  // A rule whose keys expire no later than the tombstone takes nothing that old anyway.
  if (a.policy.tombstone) return b.policy.expire && b.policy.expire <= a.policy.expire;
  return a.policy.expire == b.policy.expire;
}

/// `head` is the key's last step.
void expire(Engine& engine, const BoundRule& rule, const JournalEntry& head,
            const StoredWatermark& watermark, Expiry& expiry) {
  storage::Storage& storage = engine.storage;
  const std::string& key = head.key;
  note_expired(engine, head);
  // A tombstone has no version, but it stood for all that came before it.
  const Version greatest = rule.policy.tombstone ? Version(head.settled_at) : watermark.version;
  for (const BoundRule& other : engine.rules.all()) {
    if (other.policy.order == Order::latest && may_share_keys(rule, other))
      storage.expired.raise(other.id, greatest);
  }
  // The rule that set it may be another process's, or may come back.
  if (rule.policy.order == Order::latest) storage.expired.raise(watermark.rule, greatest);
  std::ranges::copy(storage.journal.clear_history(key, watermark.head),
                    std::back_inserter(expiry.events));
  storage.watermarks.remove(key);
  if (rule.policy.order == Order::sequence || rule.policy.tombstone) storage.sequences.clear(key);
  ++expiry.keys;
}

}  // namespace

Expiry expire_keys(Engine& engine, const BoundRule& rule, const Calendar& calendar,
                   ExpiryCursor& cursor, std::size_t limit) {
  Expiry expiry;
  std::vector<JournalEntry> old;
  std::size_t looked_at = 0;
  engine.storage.journal.each(cursor.step, [&](const JournalEntry& step) {
    if (is_old(calendar, rule, step)) {
      if (step.effect) old.push_back(step);
    } else if (step.settled_at > calendar.now() || step.settled_at < clock_is_set_from) {
      cursor.resume =
          cursor.resume.value_or(step.step - 1);  // Its date says nothing of later ones.
    } else {
      return false;
    }
    cursor.step = step.step;
    expiry.done = ++looked_at < limit;
    return expiry.done;
  });
  for (const JournalEntry& step : old) {
    const std::optional<StoredWatermark> watermark = engine.storage.watermarks.find(step.key);
    if (!watermark || watermark->head != step.step ||
        !expires_by(engine, rule, step.key, *watermark))
      continue;
    if (must_stay(engine, calendar, rule, step.key, *watermark)) {
      cursor.resume = std::min(cursor.resume.value_or(step.step), step.step - 1);
    } else {
      expire(engine, rule, step, *watermark, expiry);
    }
  }
  return expiry;
}

std::optional<Version> greatest_expired(Engine& engine, const BoundRule& rule) {
  std::optional<Version> greatest = engine.storage.expired.greatest(rule.id);
  if (!rule.policy.expire) return greatest;
  for (const BoundRule& other : engine.rules.all()) {
    if (&other != &rule && may_share_keys(rule, other))
      greatest = std::max(greatest, engine.storage.expired.greatest(other.id));
  }
  return greatest;
}

bool may_expire(Engine& engine, const Calendar& calendar, std::string_view key,
                const StoredWatermark& watermark) {
  const BoundRule* rule = expiring_rule(engine, key, watermark);
  if (rule == nullptr) return false;
  const std::optional<JournalEntry> head = engine.storage.journal.find(watermark.head);
  return head && is_old(calendar, *rule, *head) &&
         !must_stay(engine, calendar, *rule, key, watermark);
}

void expire_if_due(Engine& engine, std::string_view key) {
  const Calendar calendar(engine.storage, engine.now, Trust::the_clock);
  const std::optional<StoredWatermark> watermark = engine.storage.watermarks.find(key);
  const BoundRule* rule = watermark ? expiring_rule(engine, key, *watermark) : nullptr;
  if (rule == nullptr) return;
  // Not `is_old`: the old store knew the age of a key from before the clock was set.
  const JournalEntry head = engine.storage.journal.at(watermark->head);
  if (head.settled_at >= calendar.limit_for_step(head.step, rule->policy.expire) ||
      must_stay(engine, calendar, *rule, key, *watermark)) {
    return;
  }
  Expiry expiry;
  expire(engine, *rule, head, *watermark, expiry);
}

}  // namespace inorder::engine
