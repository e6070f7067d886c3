#include "engine/facts.hpp"

#include "db/errors.hpp"
#include "engine/sequence.hpp"

namespace inorder::engine {
namespace {

std::string fault_in(const Engine& engine, const Policy& policy, const Claim& claim) {
  if (const std::size_t limit = engine.options.limits.prerequisites; claim.after.size() > limit) {
    return "it has " + std::to_string(claim.after.size()) + " prerequisites, and the limit is " +
           std::to_string(limit);
  }
  if (claim.version.size() != policy.terms) {
    return "its version has " + std::to_string(claim.version.size()) + " terms, and the rule has " +
           std::to_string(policy.terms);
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
std::string disagreement(Engine& engine, const BoundRule& rule, const Mark& mark) {
  const Policy& policy = rule.policy;
  if (policy.tombstone || mark.deleted()) return {};
  const bool same_terms = mark.version.size() == policy.terms;
  if (mark.kind == Effect::advanced) {
    if (same_terms || policy.order == Order::none) return {};
    return "advance() gave it a version of " + std::to_string(mark.version.size()) + " terms";
  }
  // A rule may change its window or its ties from one release of the app to the next.
  const bool comparable = same_terms && mark.kind == kind_of(policy);
  if (mark.rule == rule.id) return comparable ? "" : "this rule set it when it had another order";
  const tables::StoredRule& other = engine.tables.rules.at(mark.rule);
  const BoundRule* ours = engine.rules.find(mark.rule);
  const std::string& ordering = ours != nullptr ? ours->ordering : other.ordering;
  if (comparable && (ordering == rule.ordering || (ours == nullptr && !other.current))) return {};
  return "rule " + in_quotes(other.name) + " set it by (" + ordering + ")";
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
    reading.fault = fault_in(engine, rule.policy, reading.claim);
  } catch (...) {
    reading.fault = db::blame_app().message;
    if (reading.fault.empty()) reading.fault = "it could not be read";
  }
  Claim& claim = reading.claim;
  if (!rule.policy.keyed) claim.key.clear();
  if (!reading.fault.empty()) {
    const auto unusable = [&](const std::string& key) {
      return !fault_in_key(engine, "", key).empty();
    };
    if (unusable(claim.key)) claim.key.clear();
    if (claim.after.size() > engine.options.limits.prerequisites) claim.after.clear();
    std::erase_if(claim.after, unusable);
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
  entry_ = engine.tables.log.find(ordinal);
  if (!entry_) return std::nullopt;
  const BoundRule* ours = engine.rules.find(rule);
  decide::Contender contender = ours != nullptr ? engine.rules.contender(*ours, *entry_, ordinal)
                                                : decide::Contender{&*entry_, ordinal, false, rule};
  contender.erased = entry_->erased;
  return contender;
}

decide::Facts load_facts(Engine& engine, const BoundRule& rule, Claim& claim, const Held* before,
                         Rival& rival) {
  const Policy& policy = rule.policy;
  decide::Facts facts;
  if (policy.keyed) facts.mark = engine.tables.marks.find(claim.key);
  if (facts.mark && facts.mark->deleted()) facts.deleted_by = facts.mark->holder;
  for (std::size_t need = 0; need < claim.after.size() && facts.deleted_by == 0; ++need) {
    const std::optional<Mark> mark = engine.tables.marks.find(claim.after[need]);
    if (mark && mark->deleted()) facts.deleted_by = mark->holder;
    if (!mark && !facts.missing) facts.missing = need;
  }
  if (facts.mark) facts.disagreement = disagreement(engine, rule, *facts.mark);
  if (facts.deleted_by != 0 || !facts.disagreement.empty()) return facts;

  if (policy.order == Order::sequence) {
    load_turn(engine, policy, claim, before, facts, rival);
  } else if (policy.order != Order::none && facts.mark) {
    const Version& watermark = facts.mark->version;
    if (policy.wrap)
      claim.version = decide::unwrap(claim.version.front(), watermark.front(), *policy.wrap);
    if (claim.version <= watermark)
      facts.rival = rival.load(engine, facts.mark->holder, facts.mark->rule);
  }
  return facts;
}

}  // namespace inorder::engine
