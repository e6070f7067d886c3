#include "inspect/records.hpp"

namespace inorder::inspect {
namespace {

/// From the fields that settled and pending verdicts share.
template <class Stored>
Record common(storage::Storage& storage, const Stored& stored) {
  Record record;
  record.rule = storage.rules.at(stored.rule).name;
  record.reason = stored.reason;
  record.key = stored.key;
  record.beaten_by = stored.beaten_by;
  record.detail = stored.detail;
  record.ordinal = stored.ordinal;
  // A conflict of ids keeps its numbers only for a rebuild: no rule has given it a version.
  if (stored.rule != whole_event || !stored.key.empty()) {
    record.version = stored.version;
    record.range_from = stored.range_from;
  }
  record.version_is_time = stored.lateness.has_value();
  record.deferred_at = stored.deferred_at;
  record.attempts = stored.attempts;
  if (std::optional<storage::LogEntry> entry = storage.log.find(stored.ordinal)) {
    record.type = std::move(entry->type);
    record.id = std::move(entry->id);
    record.received_at = entry->received_at;
  }
  return record;
}

}  // namespace

Record record_of(storage::Storage& storage, const JournalEntry& step) {
  Record record = common(storage, step);
  record.verdict = step.verdict.value_or(Verdict::applied);
  record.settled_at = step.settled_at;
  return record;
}

Record record_of(storage::Storage& storage, const Pending& pending) {
  Record record = common(storage, pending);
  record.verdict = pending.verdict;
  record.waits_for = pending.waits_for;
  record.waits_until = pending.waits_until;
  if (pending.flags.lacks_snapshot) record.detail = "no snapshot has run yet";
  if (pending.flags.stalls_window && pending.reason == Reason::window)
    record.detail = "a lower version is being retried";
  record.deadline = pending.deadline;
  record.due = pending.woken;
  return record;
}

std::vector<Record> records_of(storage::Storage& storage, Ordinal ordinal) {
  std::vector<Record> records;
  for (const JournalEntry& step : storage.journal.of_event(ordinal)) {
    if (step.verdict) records.push_back(record_of(storage, step));
  }
  for (const Pending& pending : storage.pending.of_event(ordinal))
    records.push_back(record_of(storage, pending));
  return records;
}

}  // namespace inorder::inspect
