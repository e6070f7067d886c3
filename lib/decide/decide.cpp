#include "decide/decide.hpp"

#include <algorithm>
#include <utility>

#include "decide/rulings.hpp"
#include "model/policy.hpp"
#include "model/time.hpp"

namespace inorder::decide {
namespace {

Ruling give_up(const Case& q, Ruling&& ruling, const std::string& key) {
  ruling.detail = "waited in vain for " + key;
  const bool discard = q.policy.on_timeout == OnTimeout::discard;
  return with(std::move(ruling), discard ? Verdict::discarded : Verdict::parked, Reason::timeout);
}

bool times_out(const Case& q, bool expired) { return expired && q.before.reason == Reason::after; }

Effect effect_of(const Policy& policy) {
  return policy.order == Order::latest ? Effect::latest : Effect::highest;
}

/// With `Ties::park`. A person who retries it lets it run.
Ruling contradiction(Ruling&& ruling, const Facts& facts, Effect effect) {
  if (ruling.flags.may_conflict) return run(std::move(ruling), effect, Reason::tie);
  const Ordinal holder = facts.watermark->holder;
  ruling.detail = "event " + std::to_string(holder) + " has already run under this key" +
                  (ruling.version.empty() ? "," : " and version,") + " with other content";
  return with(std::move(ruling), Verdict::parked, Reason::conflict, holder);
}

Ruling once(const Case& q, Ruling&& ruling, const Facts& facts) {
  if (!facts.watermark) return run(std::move(ruling), Effect::once);
  if (facts.rival && contradicts(q.event, *facts.rival))
    return contradiction(std::move(ruling), facts, Effect::history);
  return with(std::move(ruling), Verdict::stale, Reason::repeat, facts.watermark->holder);
}

Ruling by_version(const Case& q, Ruling&& ruling, const Facts& facts) {
  if (!facts.watermark) return run(std::move(ruling), effect_of(q.policy));
  const Contest contest =
      contend(q.policy.ties, q.claim.version, q.event, facts.watermark->version, facts.rival);
  if (contest.wins) return run(std::move(ruling), effect_of(q.policy), contest.reason);
  if (contest.reason == Reason::conflict)
    return contradiction(std::move(ruling), facts, effect_of(q.policy));
  return with(std::move(ruling), Verdict::stale, contest.reason, facts.watermark->holder);
}

Ruling by_window(const Case& q, Ruling&& ruling, const Facts& facts) {
  const std::optional<StoredWatermark>& watermark = facts.watermark;
  if (watermark && q.claim.version < watermark->version) return late(q, std::move(ruling), facts);
  // A seed says that the app has this version already.
  if (watermark && watermark->holder == 0 && watermark->rule != whole_event &&
      q.claim.version == watermark->version)
    return with(std::move(ruling), Verdict::stale, Reason::repeat);

  ruling.place = place_of(q.claim.version, q.policy.ties, q.event);
  ruling.place_quotes_payload = q.event.id.empty() && !go_by_arrival(q.policy.ties);
  if (!ruling.flags.released) {
    return put_off(q, std::move(ruling), Verdict::delayed, Reason::window, q.policy.window);
  }
  if (q.policy.ties == Ties::park) return by_version(q, std::move(ruling), facts);
  const bool wins =
      !watermark ||
      contend(q.policy.ties, q.claim.version, q.event, watermark->version, facts.rival).wins;
  return run(std::move(ruling), wins ? effect_of(q.policy) : Effect::history);
}

Ruling maybe_expired(Ruling&& ruling) {
  ruling.detail = "its key is not set, and may have expired with a newer event as its holder";
  return with(std::move(ruling), Verdict::parked, Reason::late);
}

Ruling by_order(const Case& q, Ruling&& ruling, const Facts& facts) {
  const Policy& policy = q.policy;
  if (!policy.keyed) {
    ruling.reason = ruling.flags.timed_out ? Reason::timeout : Reason::none;
    return ruling;
  }
  if (policy.tombstone)
    return run(std::move(ruling), policy.erase ? Effect::erased : Effect::deleted);
  if (policy.order == Order::none) return once(q, std::move(ruling), facts);
  if (facts.greatest_expired && q.claim.version <= *facts.greatest_expired &&
      !ruling.flags.may_be_late)
    return maybe_expired(std::move(ruling));
  if (policy.order == Order::sequence) return by_sequence(q, std::move(ruling), facts);
  return policy.window ? by_window(q, std::move(ruling), facts)
                       : by_version(q, std::move(ruling), facts);
}

/// What an event carries from one verdict to the next.
Ruling carried(const Standing* before) {
  Ruling ruling;
  if (before != nullptr) {
    ruling.attempts = before->attempts;
    ruling.lateness = before->lateness;
    ruling.flags = before->flags;
    // These describe one verdict, and not the event.
    Flags& flags = ruling.flags;
    flags.asked_to_wait = flags.is_ahead = flags.stalls_window = flags.lacks_snapshot = false;
  }
  return ruling;
}

Duration lateness(const Claim& claim, const std::optional<StoredWatermark>& watermark) {
  const std::int64_t time = nanoseconds(time_in(claim.version));
  const std::int64_t reached = watermark ? nanoseconds(time_in(watermark->version)) : time;
  return Duration(distance(std::max(reached, time), time));
}

/// True if its time keeps it from running, now or for good.
bool is_future(const Case& q) {
  if (q.policy.order != Order::latest) return false;
  const bool let_go = q.before.verdict == Verdict::parked && q.before.flags.may_be_late;
  if (q.before.flags.overtaken && !let_go) return true;
  return q.now >= clock_is_set_from &&
         time_in(q.claim.version) >
             later_by(q.now, q.policy.max_future.value_or(default_max_future));
}

Ruling future(const Case& q, Ruling&& ruling) {
  ruling.flags.was_ahead = true;
  if (const Time time = time_in(q.claim.version); time > q.now) {
    ruling.deadline = time;
    ruling.flags.is_ahead = !ruling.flags.overtaken;
    return with(std::move(ruling), Verdict::delayed, Reason::future);
  }
  ruling.flags.may_be_late = false;  // Only a retry from now on lets it run.
  ruling.detail = "it came dated ahead of the clock, and another event took its key meanwhile";
  return with(std::move(ruling), Verdict::parked, Reason::future);
}

}  // namespace

Ruling rule_on(const Case& q, const Facts& facts) {
  Ruling ruling = carried(&q.before);
  ruling.version = q.claim.version;
  if (q.claim.through && *q.claim.through != numbers_of(q.claim).first) {
    ruling.range_from = numbers_of(q.claim).first;
    ruling.version = *q.claim.through;
  }
  if (facts.deleted_by) {
    return with(std::move(ruling), Verdict::stale, Reason::deleted, *facts.deleted_by);
  }
  if (!facts.disagreement.empty()) {
    ruling.detail = "it orders its key by (" + describe_ordering(q.policy) + "), but " +
                    facts.disagreement + ": make them agree, or reset the key";
    return with(std::move(ruling), Verdict::parked, Reason::invalid, facts.watermark->holder);
  }
  if (q.policy.order == Order::latest && !ruling.lateness)
    ruling.lateness = lateness(q.claim, facts.watermark);
  if (is_future(q)) return future(q, std::move(ruling));
  ruling.flags.overtaken = false;

  // It may have come since, while the handler was being retried.
  if (!facts.missing && std::exchange(ruling.flags.lacked_need, false))
    ruling.flags.timed_out = false;
  if (facts.missing && !ruling.flags.timed_out) {
    const std::string& key = q.claim.after[*facts.missing];
    if (!times_out(q, facts.expired)) {
      ruling.waits_for = key;
      ruling.need = static_cast<std::int64_t>(*facts.missing);
      return put_off(q, std::move(ruling), Verdict::waiting, Reason::after, q.policy.timeout);
    }
    if (q.policy.on_timeout != OnTimeout::apply) return give_up(q, std::move(ruling), key);
    ruling.flags.timed_out = ruling.flags.lacked_need = true;
  }
  if (times_out(q, facts.expired) && q.before.flags.asked_to_wait) {
    if (q.policy.on_timeout != OnTimeout::apply) {
      ruling.first = q.before.first;  // In a sequence, it keeps its number.
      ruling.place = q.before.place;
      return give_up(q, std::move(ruling), q.before.waits_for);
    }
    ruling.flags.timed_out = true;
  }
  return by_order(q, std::move(ruling), facts);
}

Ruling behind_retry(Ruling&& ruling) {
  ruling.flags.stalls_window = true;
  return with(std::move(ruling), Verdict::delayed, Reason::window);
}

Ruling invalid(std::string why, const Standing* before) {
  Ruling ruling = with(carried(before), Verdict::parked, Reason::invalid);
  ruling.detail = std::move(why);
  return ruling;
}

Ruling after_failure(const Case& q, Ruling&& ruling, std::string error, bool is_final) {
  ruling.detail = std::move(error);
  const auto retries_used = static_cast<std::size_t>(ruling.attempts++);
  if (is_final || retries_used >= q.policy.retry.size())
    return with(std::move(ruling), Verdict::parked, Reason::error);
  return after_retry_in(q, std::move(ruling), q.policy.retry[retries_used]);
}

Ruling after_retry_in(const Case& q, Ruling&& ruling, Duration pause) {
  ruling.flags.stalls_window = q.policy.window && !ruling.place.empty();
  return lasting(with(std::move(ruling), Verdict::delayed, Reason::retry), q.now, pause);
}

Ruling after_wait_for(const Case& q, Ruling&& ruling, std::string key, Version until,
                      const std::optional<StoredWatermark>& its_watermark, bool expired) {
  if (its_watermark && its_watermark->deleted()) {
    return with(std::move(ruling), Verdict::stale, Reason::deleted, its_watermark->holder);
  }
  if (times_out(q, expired)) return give_up(q, std::move(ruling), key);
  ruling.waits_for = std::move(key);
  ruling.waits_until = std::move(until);
  ruling.need = std::ssize(q.claim.after);
  ruling.flags.asked_to_wait = true;
  return put_off(q, std::move(ruling), Verdict::waiting, Reason::after, q.policy.timeout);
}

}  // namespace inorder::decide
