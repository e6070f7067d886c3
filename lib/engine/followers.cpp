#include "engine/followers.hpp"

#include "engine/handler.hpp"
#include "engine/id_change.hpp"
#include "engine/stand_ins.hpp"
#include "inorder/transaction.hpp"

namespace inorder::engine {
namespace {

/// What failed a handler may be gone, as a row that was missing is. But the events that came before
/// its retry went ahead of it, so it is put off as it was then.
void put_off_as_before(const Past& past, const JournalEntry& verdict, Run& run) {
  const Reason reason = next_retried_for(past, verdict);
  if (reason == Reason::error) run.error = {"its handler failed here in the old store", true};
  if (reason == Reason::retry) run.retry_in = Duration(1);
}

void run_as_before(const Past& past, const Rule& rule, Transaction& tx, const Claim& claim) {
  if (stands_in_for(past.old, tx.event()) != 0) {
    run_stand_in(past, rule, tx);
  } else if (rule.handle) {
    rule.handle(tx, claim);
  }
  Run& run = *detail::Context::of(tx).engine->run;
  if (!run.succeeded()) return;
  for (const JournalEntry& step : past.steps.of_event(tx.ordinal())) {
    const bool is_its_own = goes_on_from(rule, past.old, step.rule);
    // A mended handler could run it now, but a person may have made up for it by hand.
    if (step.verdict == Verdict::discarded && step.reason == Reason::none &&
        (is_its_own || step.rule == whole_event))
      throw Exception(Code::failed, step.detail.empty() ? "it was discarded" : step.detail);
    if (is_its_own && step.verdict) put_off_as_before(past, step, run);
  }
}

Rule follower_of(const Past& past, const Rule& rule) {
  Rule follower = rule;
  follower.read = [&past, rule](const Event& event, Claim& claim) {
    const Ordinal ordinal = stands_in_for(past.old, event);
    return ordinal != 0 ? read_stand_in(past.old, ordinal, rule, claim) : rule.read(event, claim);
  };
  follower.handle = [&past, rule](Transaction& tx, const Claim& claim) {
    run_as_before(past, rule, tx, claim);
  };
  return follower;
}

}  // namespace

Rules following(const Past& past, const Rules& rules) {
  require_same_ids(past.old, Rulebook(rules));  // The events keep the ids that they were given.
  Rules followers;
  for (const Rule& rule : rules.list()) followers.add(follower_of(past, rule));
  if (rules.ids_from_content()) followers.identify_by_content();
  followers.content_by(rules.content(), rules.content_name());
  followers.name_ids(rules.id_scheme());
  followers.on_conflict(rules.on_conflict());
  return followers;
}

}  // namespace inorder::engine
