// The model's log and queue.

#include "model.hpp"

#include <algorithm>
#include <utility>

namespace inorder::sim {

std::vector<Answer> Model::write(const Write& write) {
  open_store(write);
  if (write.throws) return {};
  count_believed_time();
  count_open_time(clocks_);
  has_clock_gone_back_ |= write.at < now_;
  now_ = write.at;
  storm_ = write.storm;
  holds_ = write.holds;
  more_due_ = false;
  arrivals_ = 0;

  follow_dips();
  follow_clock();
  run_due();
  if (write.closes_windows) close_windows();
  for (auto& [through, left] : grace()) left = write.catches_up ? 0 : left;
  std::vector<Answer> answers;
  for (const Call& each : write.calls) {
    const bool arrives = each.what == Do::ingest || each.what == Do::reject;
    arrivals_ += arrives ? 1 : 0;
    answers.push_back(call(each));
    drain();
    if (!arrives) run_due();
  }
  end_waits();
  save_grace();
  return answers;
}

Answer Model::ingest(const Call& call) {
  Entry entry{{call.type, call.id, show(call.message), now_, call.tag}, call.message, believed_};
  if (case_->content_ids) entry.id = call.type + entry.payload + std::to_string(call.tag);
  Ordinal first_with_id = 0;
  for (Ordinal ordinal = 1; !entry.id.empty() && ordinal <= std::ssize(log_); ++ordinal) {
    const Entry& known = event(ordinal);
    if (known.id != entry.id || known.reuses_id) continue;
    if (known.has_content_of(entry) || known.erased || case_->trust_ids) return {ordinal, 1};
    first_with_id = ordinal;
  }
  for (Ordinal ordinal = 1; first_with_id != 0 && ordinal <= std::ssize(log_); ++ordinal) {
    if (event(ordinal).id == entry.id && event(ordinal).has_content_of(entry)) return {ordinal, 1};
  }
  entry.reuses_id = first_with_id != 0;
  log_.push_back(entry);
  const Ordinal ordinal = std::ssize(log_);
  if (first_with_id == 0 || reuses_retired_id(ordinal, first_with_id)) {
    offer(ordinal, {});
    return {ordinal, 0};
  }
  record({ordinal, -1}, Verdict::parked, Reason::conflict, first_with_id);
  note_conflict_of_ids(ordinal);
  for (Slot slot{ordinal, 0}; slot.second < std::ssize(case_->rules); ++slot.second) {
    if (!is_taken(slot)) continue;
    event(ordinal).mentions.insert(key_of(slot));
    for (const std::string& key : needs_of(slot)) event(ordinal).mentions.insert(key);
  }
  return {ordinal, 0};
}

Answer Model::reject(const Call& call) {
  const Entry entry{{.payload = show(call.message), .received_at = now_}, {}, believed_};
  for (Ordinal ordinal = 1; ordinal <= std::ssize(log_); ++ordinal) {
    if (event(ordinal).type == 0 && event(ordinal).payload == entry.payload) return {ordinal, 1};
  }
  log_.push_back(entry);
  record({std::ssize(log_), -1}, Verdict::parked, Reason::invalid);
  return {std::ssize(log_), 0};
}

void Model::offer(Ordinal ordinal, const Standing& fresh) {
  bool taken = false;
  for (Slot slot{ordinal, 0}; slot.second < std::ssize(case_->rules); ++slot.second) {
    if (!is_taken(slot)) continue;
    taken = true;
    verdicts_[slot] = fresh;
    decide(slot, Cause::woken);
  }
  if (!taken) record({ordinal, -1}, Verdict::unhandled, Reason::none);
}

void Model::drain() {
  const auto look_for_restarts = [&] {
    for (const Position& repeated : std::exchange(repeated_, {})) look_for_restart(repeated);
  };
  do {
    for (look_for_restarts(); !queue_.empty(); look_for_restarts()) {
      work_on(queue_.front());
      queue_.pop_front();
    }
    erase_under_tombstones();
  } while (!queue_.empty());
}

void Model::work_on(const Work& work) {
  const Slot slot = work.slot;
  Standing& standing = verdicts_.at(slot);
  if (!is_pending(standing.verdict) || standing.reason != work.reason) return;
  if (slot.second < 0) {
    standing.due = false;
    if (standing.reason != Reason::conflict) return;
    if (standing.of_new_run && !standing.may_conflict) return decide_in_new_run(slot);
    verdicts_.erase(slot);
    offer(slot.first, {.may_be_late = true, .may_conflict = true});
  } else if (work.cause == Cause::expired && standing.reason == Reason::window) {
    release_below(slot);
    wake(slot, Cause::released);
  } else if (work.cause != Cause::key_set || !waits_on(slot)) {
    decide(slot, work.cause);
  }
}

/// The work of a rule that this store lacks is only marked as due.
void Model::wake(Slot slot, Cause cause) {
  Standing& standing = verdicts_.at(slot);
  if (is_ours(slot)) {
    queue_.push_back({slot, standing.reason, cause});
  } else {
    standing.due = true;
    standing.released |= cause == Cause::released;
  }
}

std::vector<Slot> Model::pending(const Test& test) const {
  std::vector<Slot> slots;
  for (const auto& [slot, standing] : verdicts_) {
    if (is_pending(standing.verdict) && test(slot, standing)) slots.push_back(slot);
  }
  return slots;
}

/// A store with no rules at all leaves even a retried conflict to one that has some.
bool Model::is_ours(Slot slot) const {
  const auto has = [&](const RuleSpec& each) { return has_rule(second_, each); };
  return slot.second < 0 ? std::ranges::any_of(case_->rules, has) : has(rule(slot));
}

bool Model::is_taken(Slot slot) const {
  return is_ours(slot) && takes(second_, rule(slot), event(slot.first).type, message(slot));
}

std::string Model::key_of(Slot slot) const {
  return slot.second < 0 ? "" : key_in(rule(slot).space, message(slot).thing);
}

std::vector<std::string> Model::needs_of(Slot slot) const {
  if (slot.second < 0 || message(slot).invalid) return {};
  return prerequisites(rule(slot), message(slot));
}

const Model::Mark* Model::mark(const std::string& key) const {
  const auto found = marks_.find(key);
  return found == marks_.end() ? nullptr : &found->second;
}

State Model::state() const {
  State state{.handled = handled_};
  for (Ordinal ordinal = 1; ordinal <= std::ssize(log_); ++ordinal) {
    const Entry& entry = event(ordinal);
    if (entry.pruned) continue;
    state.log[ordinal] = {entry.type, case_->content_ids ? "" : entry.id,
                          entry.erased ? "" : entry.payload, entry.received_at,
                          entry.erased ? 0 : entry.tag};
  }
  for (const auto& [slot, standing] : verdicts_) {
    if (event(slot.first).pruned || standing.forgotten) continue;
    VerdictRow row{standing.verdict, standing.reason, key_of(slot)};
    if (standing.verdict == Verdict::stale) row.beaten_by = standing.beaten_by;
    if (is_pending(standing.verdict)) {
      row.waits_for = waits_for(slot);
      row.until = deadline(standing);
      row.attempts = standing.failures;
      row.due = standing.due;
    }
    state.verdicts.emplace(slot, row);
  }
  for (const auto& [key, held] : marks_) {
    std::string version;
    for (std::size_t term = 0; term < held.version.size(); ++term) {
      const bool is_last = term + 1 == held.version.size();
      version +=
          spell(is_last ? case_->space(key[0]).spelling : Spelling::integer, held.version[term]);
      if (!is_last) version += ',';
    }
    state.watermarks.emplace(key, MarkRow{version, held.holder.first, held.deleted});
  }
  for (const auto& [key, sequence] : sequences_) add_gaps(key, state);
  for (const HandlerRow& row : handled_) {
    if (!event(row.slot.first).pruned && !verdicts_.at(row.slot).forgotten)
      state.applied.push_back(row.slot);
  }
  return state;
}

}  // namespace inorder::sim
