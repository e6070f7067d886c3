#include "engine/judge.hpp"

#include <cassert>

#include "engine/handler.hpp"
#include "engine/record.hpp"
#include "engine/wake.hpp"

namespace inorder::engine {
namespace {

decide::Ruling outcome(Engine& engine, Run& run, decide::Ruling&& ruling, bool expired) {
  const decide::Case& question = run.question;
  if (run.error)
    return decide::after_failure(question, std::move(ruling), std::move(run.error->message),
                                 run.error->is_final);
  if (run.retry_in) return decide::after_retry_in(question, std::move(ruling), *run.retry_in);
  if (!run.wait_for) return ruling;
  const std::optional<StoredWatermark> watermark = engine.storage.watermarks.find(*run.wait_for);
  return decide::after_wait_for(question, std::move(ruling), *run.wait_for, run.wait_until,
                                watermark, expired);
}

/// An event that was put off after its window ended, by a failure say, still goes after the lower
/// versions that have come meanwhile. True if it is to be decided again after them.
bool gives_way(Engine& engine, const Pending& pending, std::string_view place, Cause cause) {
  if (cause == Cause::released || !release_below(engine, pending, place)) return false;
  // One whose time is up stays due. What goes first may bring what it waited for.
  if (cause != Cause::expired) wake(engine, {pending.ordinal, pending.rule, pending.reason}, cause);
  return true;
}

/// An event that can no longer be read keeps the keys that it had, so that `erase` still finds it.
void park_invalid(Engine& engine, const Subject& subject, Reading& reading, const Pending* before) {
  Claim& claim = reading.claim;
  if (before != nullptr) {
    Claim stored = stored_claim(engine, *before);
    if (claim.key.empty()) claim.key = std::move(stored.key);
    if (claim.after.empty()) claim.after = std::move(stored.after);
  }
  record(engine, subject.ordinal, subject.rule.id, claim, decide::invalid(reading.fault, before),
         before);
}

void keep_at_hand(Engine& engine, const Subject& subject) {
  constexpr std::size_t most_events = 1024;
  constexpr std::size_t longest_payload = 2048;
  if (subject.event.payload.size() > longest_payload || !subject.event.meta.empty()) return;
  std::map<Ordinal, Logged>& events = engine.waiting_events;
  if (events.size() >= most_events) events.erase(events.begin());
  events.try_emplace(subject.ordinal, Logged{subject.event, subject.ordinal, subject.received_at});
}

}  // namespace

void judge(Engine& engine, const Subject& subject, Reading& reading, const Pending* before,
           Cause cause, Flags flags) {
  const BoundRule& rule = subject.rule;
  Claim& claim = reading.claim;
  assert(engine.run == nullptr);
  if (!reading.fault.empty()) return park_invalid(engine, subject, reading, before);

  Rival rival;
  decide::Facts facts = load_facts(engine, subject, claim, before, rival);
  facts.expired = cause == Cause::expired;
  const Standing fresh{.flags = flags};
  const decide::Contender event = engine.rules.contender(rule, subject.event, subject.ordinal);
  const decide::Case question{rule.policy, claim, event, before != nullptr ? *before : fresh,
                              engine.now};
  decide::Ruling ruling = decide::rule_on(question, facts);

  if (ruling.verdict == Verdict::applied && rule.policy.window && before != nullptr &&
      !ruling.place.empty()) {
    if (gives_way(engine, *before, ruling.place, cause)) return;
    if (engine.storage.pending.has_retry_below(claim.key, ruling.place))
      ruling = decide::behind_retry(std::move(ruling));
  }
  Run run{subject, question, ruling.flags.timed_out};
  if (ruling.verdict == Verdict::applied) {
    run_handler(engine, run);
    ruling = outcome(engine, run, std::move(ruling), facts.expired);
  }

  // If the wait for a key is what ended it, `erase` is to find it under that key.
  if (run.wait_for && !is_pending(ruling.verdict)) {
    claim.after.push_back(*run.wait_for);
  } else if (ruling.verdict == Verdict::discarded && question.before.flags.asked_to_wait) {
    claim.after.push_back(question.before.waits_for);
  }
  if (ruling.verdict != Verdict::applied) run.moves.clear();
  if (ruling.verdict == Verdict::waiting) keep_at_hand(engine, subject);
  record(engine, subject.ordinal, rule.id, claim, ruling, before, run.moves);
}

}  // namespace inorder::engine
