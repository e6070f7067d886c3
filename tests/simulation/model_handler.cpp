// What the handler in subject.cpp does, and what follows when a key is set.

#include <algorithm>

#include "model.hpp"

namespace inorder::sim {

/// Returns whether the handler commits.
bool Model::run(Slot slot, Reason reason, Cause cause, bool moves_key) {
  Standing& standing = verdicts_.at(slot);
  const std::string key = key_of(slot);
  const Message content = rule(slot).steady ? Message{} : message(slot);
  const Quirk quirk = storm_ ? content.quirk : Quirk::none;
  const std::string advanced = content.advances ? key_in(advanced_space, content.thing) : "";

  if (quirk == Quirk::throws || quirk == Quirk::ends_transaction ||
      (content.advances && advanced == key)) {
    fail(slot);
    return false;
  }
  if (quirk == Quirk::retries_in) {
    put_off(slot, Verdict::delayed, Reason::retry, retry_in_pause);
    return false;
  }
  if (!content.awaits.empty() &&
      (quirk == Quirk::waits || (!standing.timed_out && mark(content.awaits) == nullptr))) {
    ask_to_wait(slot, cause);
    return false;
  }

  HandlerRow row = seen_by_handler(slot);
  if (reason == Reason::none && standing.timed_out) reason = Reason::timeout;
  record(slot, Verdict::applied, reason);
  if (!key.empty() && moves_key) set_key(key, {standing.version, slot, rule(slot).tombstone});
  if (mark(key) != nullptr) histories_[key].push_back(slot.first);
  if (content.advances) {
    row.advanced = advance(advanced, version_in(case_->space(advanced_space), content), slot);
  }
  standing.advanced = row.advanced;
  handled_.push_back(row);
  return true;
}

void Model::fail(Slot slot) {
  const int failures = verdicts_.at(slot).failures++;
  if (failures < std::ssize(rule(slot).retry)) {
    put_off(slot, Verdict::delayed, Reason::retry, rule(slot).retry[failures]);
  } else {
    record(slot, Verdict::parked, Reason::error);
  }
}

void Model::ask_to_wait(Slot slot, Cause cause) {
  Standing& standing = verdicts_.at(slot);
  const std::string& key = message(slot).awaits;
  if (!is_deleted(slot, {key})) {
    if (cause == Cause::expired && standing.reason == Reason::after) return give_up(slot);
    put_off(slot, Verdict::waiting, Reason::after, rule(slot).timeout);
  }
  standing.asked = key;
}

HandlerRow Model::seen_by_handler(Slot slot) const {
  HandlerRow row{.slot = slot, .timed_out = verdicts_.at(slot).timed_out};
  const std::string key = key_of(slot);
  if (key.empty()) return row;
  if (shows_history(*case_, rule(slot)) && histories_.contains(key)) {
    row.history = show(histories_.at(key));
  }
  if (const Mark* held = mark(key)) {
    row.holder = held->holder.first;
    return row;
  }
  std::set<Ordinal> waiters;
  for (const auto& [other, standing] : verdicts_) {
    if (standing.reason != Reason::after) continue;
    const std::vector<std::string> needs = needs_of(other);
    const bool lacks_it =
        standing.asked.empty()
            ? std::count(needs.begin() + static_cast<int>(standing.need), needs.end(), key) > 0
            : standing.asked == key;
    if (lacks_it) waiters.insert(other.first);
  }
  row.waiters = show(std::vector(waiters.begin(), waiters.end()));
  return row;
}

bool Model::advance(const std::string& key, const Terms& version, Slot by) {
  if (const Mark* held = mark(key)) {
    if (held->deleted || version.empty() || version < held->version) return false;
    if (version == held->version && (by.first == 0 || !contend(by, version, held).wins)) {
      return false;
    }
  }
  set_key(key, {version, by});
  carry_on(key);
  return true;
}

void Model::set_key(const std::string& key, const Mark& mark) {
  const bool was_set = marks_.contains(key);
  marks_[key] = mark;
  const auto is_woken = [&](Slot slot, const Standing& standing) {
    if (mark.deleted) return slot.second >= 0 && mentions(slot, key);
    return waits_for(slot) == key && (!was_set || !standing.asked.empty());
  };
  for (const Slot& slot : pending(is_woken)) {
    wake(slot, was_set || mark.deleted ? Cause::woken : Cause::key_set);
  }
}

}  // namespace inorder::sim
