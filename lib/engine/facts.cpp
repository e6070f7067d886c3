#include "engine/facts.hpp"

#include <algorithm>
#include <array>

#include "db/errors.hpp"
#include "engine/expire.hpp"
#include "engine/sequence.hpp"
#include "model/time.hpp"

namespace inorder::engine {
namespace {

bool has_terms_of(const Policy& policy, const Version& version) {
  for (std::size_t term = 0; term < version.size(); ++term) {
    if (version.kind(term) != policy.term_kinds[term]) return false;
  }
  return version.size() == policy.terms;
}

/// How many numbers after its first a range has: -1 if it is empty.
std::int64_t extent(const Policy& policy, Numbers numbers) {
  const std::int64_t last =
      policy.wrap ? decide::unwrap(numbers.last, numbers.first, *policy.wrap) : numbers.last;
  return distance(last, numbers.first);
}

std::string fault_in(const Engine& engine, const Policy& policy, const Claim& claim) {
  if (const std::size_t limit = engine.options.limits.prerequisites; claim.after.size() > limit) {
    return "it has " + std::to_string(claim.after.size()) + " prerequisites, and the limit is " +
           std::to_string(limit);
  }
  if (claim.version.size() != policy.terms) {
    return "its version has " + std::to_string(claim.version.size()) + " terms, and the rule has " +
           std::to_string(policy.terms);
  }
  if (!has_terms_of(policy, claim.version))
    return "a term of its version is not of the rule's kind";
  if ((policy.order == Order::sequence || policy.wrap) && !claim.version.is_integers()) {
    return "its number, " + std::string(clip(to_string(claim.version), 100)) +
           ", does not fit 64 signed bits";
  }
  if (policy.order == Order::latest && !claim.version.is_integers() &&
      !attempt([&] { return time_in(claim.version); })) {
    return "its time is outside the years 1678 to 2261";
  }
  if (const std::size_t limit = engine.options.limits.name_bytes;
      claim.version.longest_term() > limit) {
    return too_long("a term of its version", claim.version.longest_term(), limit);
  }
  if (claim.through && extent(policy, decide::numbers_of(claim)) < -1) {
    return "its range ends at " + std::to_string(*claim.through) +
           ", more than one below its first number, " + to_string(claim.version);
  }
  std::string fault = policy.keyed ? fault_in_key(engine, "the key", claim.key) : "";
  for (auto key = claim.after.begin(); fault.empty() && key != claim.after.end(); ++key) {
    fault = fault_in_key(engine, "a prerequisite", *key);
  }
  return fault;
}

Effect kind_of(const Policy& policy) {
  constexpr std::array kinds{Effect::once, Effect::latest, Effect::highest, Effect::sequence};
  return kinds.at(static_cast<std::size_t>(policy.order));
}

/// How a key's watermark was ordered, if this rule cannot go on from it.
std::string disagreement(Engine& engine, const BoundRule& rule, const StoredWatermark& watermark) {
  const Policy& policy = rule.policy;
  if (policy.tombstone || watermark.deleted()) return {};
  const bool same_terms =
      has_terms_of(policy, watermark.version) &&
      (watermark.version.is_integers() || (policy.order != Order::sequence && !policy.wrap));
  if (watermark.kind == Effect::advanced) {
    if (same_terms || policy.order == Order::none) return {};
    return "advance() gave it a version of " + std::to_string(watermark.version.size()) + " terms";
  }
  // A rule may change its window or its ties from one release of the app to the next.
  const bool comparable = same_terms && watermark.kind == kind_of(policy);
  if (watermark.rule == rule.id)
    return comparable ? "" : "this rule set it when it had another order";
  const storage::StoredRule& other = engine.storage.rules.at(watermark.rule);
  const BoundRule* ours = engine.rules.find(watermark.rule);
  const std::string& ordering = ours != nullptr ? ours->ordering : other.ordering;
  if (comparable && (ordering == rule.ordering || (ours == nullptr && !other.current))) return {};
  return "rule " + in_quotes(other.name) + " set it by (" + ordering + ")";
}

/// False where an older event cannot be a copy of the holder, which then need not be read: one rule
/// gives one version to one type and content.
bool may_copy_holder(const BoundRule& rule, const StoredWatermark& watermark) {
  if (rule.policy.window) return false;  // It is late either way.
  return watermark.rule != rule.id || watermark.kind == Effect::advanced || rule.policy.wrap ||
         rule.types.size() > 1 || rule.types.front().find('*') != std::string::npos;
}

std::optional<decide::Contest> past_tie(const Rulebook& rules, const decide::Contender& earlier,
                                        const decide::Contender& later) {
  const BoundRule* judging = rules.past_tie ? rules.find(later.rule) : nullptr;
  return judging != nullptr ? rules.past_tie(*judging, earlier.ordinal, later.ordinal)
                            : std::nullopt;
}

}  // namespace

std::string too_long(const char* what, std::size_t size, std::size_t limit) {
  return std::string(what) + " is " + std::to_string(size) + " bytes long, and the limit is " +
         std::to_string(limit);
}

std::string fault_in_key(const Engine& engine, const char* what, std::string_view key) {
  if (key.empty()) return std::string(what) + " is empty";
  const std::size_t limit = engine.options.limits.name_bytes;
  return key.size() > limit ? too_long(what, key.size(), limit) : "";
}

Reading read_claim(const Engine& engine, const Rule& rule, const Event& event) {
  Reading reading;
  try {
    reading.taken = rule.read(event, reading.claim);
    if (!reading.taken) return reading;
    if (!rule.policy.has_through) reading.claim.through.reset();
    reading.fault = fault_in(engine, rule.policy, reading.claim);
  } catch (...) {
    const Error error = current_error();
    if (error.code == Code::no_memory) throw;
    reading.fault = error.message;
    if (reading.fault.empty()) reading.fault = "it could not be read";
  }
  Claim& claim = reading.claim;
  if (!rule.policy.keyed) claim.key.clear();
  if (!reading.fault.empty()) {
    const auto unusable = [&](const std::string& key) {
      return !fault_in_key(engine, "", key).empty();
    };
    if (unusable(claim.key)) claim.key.clear();
    std::erase_if(claim.after, unusable);
    claim.after.resize(std::min(claim.after.size(), engine.options.limits.prerequisites));
  }
  return reading;
}

std::vector<std::string> keys_in(Engine& engine, const Event& event) {
  std::vector<std::string> keys;
  for (const BoundRule* rule : engine.rules.for_type(event.type)) {
    Reading reading = read_claim(engine, *rule, event);
    if (!reading.taken) continue;
    if (!reading.claim.key.empty()) keys.push_back(std::move(reading.claim.key));
    std::ranges::move(reading.claim.after, std::back_inserter(keys));
  }
  return keys;
}

std::optional<decide::Contender> Rival::load(Engine& engine, Ordinal ordinal, RuleId rule) {
  entry_ = engine.storage.log.find(ordinal);
  if (!entry_) return std::nullopt;
  const BoundRule* ours = engine.rules.find(rule);
  decide::Contender contender = ours != nullptr ? engine.rules.contender(*ours, *entry_, ordinal)
                                                : decide::Contender{&*entry_, ordinal, false, rule};
  contender.erased = entry_->erased;
  contender.same_content = [&rules = engine.rules](const auto& earlier, const auto& later) {
    if (rules.have_same_content(*earlier.event, *later.event)) return true;
    const std::optional<decide::Contest> past = past_tie(rules, earlier, later);
    return past && past->reason != Reason::tie;
  };
  contender.lost_to = [&rules = engine.rules](const auto& earlier, const auto& later) {
    const std::optional<decide::Contest> past = past_tie(rules, earlier, later);
    return past ? std::optional(past->wins) : std::nullopt;
  };
  return contender;
}

void unwrap(Claim& claim, const Policy& policy, std::int64_t near) {
  const Numbers read = decide::numbers_of(claim);
  const std::int64_t first = decide::unwrap(read.first, near, *policy.wrap);
  if (claim.through) claim.through = distance(first, -extent(policy, read));
  claim.version = first;
}

decide::Facts load_facts(Engine& engine, const Subject& subject, Claim& claim,
                         const Pending* before, Rival& rival) {
  const BoundRule& rule = subject.rule;
  const Policy& policy = rule.policy;
  decide::Facts facts;
  if (policy.keyed) facts.watermark = engine.storage.watermarks.find(claim.key);
  if (facts.watermark && facts.watermark->deleted()) facts.deleted_by = facts.watermark->holder;
  for (std::size_t need = 0; need < claim.after.size() && !facts.deleted_by; ++need) {
    const std::optional<StoredWatermark> watermark =
        engine.storage.watermarks.find(claim.after[need]);
    if (watermark && watermark->deleted()) facts.deleted_by = watermark->holder;
    if (!watermark && !facts.missing) facts.missing = need;
  }
  if (facts.watermark) facts.disagreement = disagreement(engine, rule, *facts.watermark);
  if (facts.deleted_by || !facts.disagreement.empty()) return facts;

  if (policy.order == Order::sequence) {
    load_turn(engine, subject, claim, before, facts, rival);
  } else if (facts.watermark && (policy.order != Order::none || policy.ties == Ties::park)) {
    const StoredWatermark& watermark = *facts.watermark;
    if (policy.wrap) unwrap(claim, policy, watermark.number());
    if (claim.version == watermark.version ||
        (claim.version < watermark.version && may_copy_holder(rule, watermark)))
      facts.rival = rival.load(engine, watermark.holder, watermark.rule);
  } else if (policy.order == Order::latest) {
    facts.greatest_expired = greatest_expired(engine, rule);
  }
  return facts;
}

}  // namespace inorder::engine
