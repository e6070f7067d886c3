#include "inspect/records.hpp"

namespace inorder::inspect {
namespace {

/// From the fields that settled and pending verdicts share.
template <class Stored>
Record common(tables::Tables& tables, const Stored& stored) {
  Record record;
  record.rule = tables.rules.at(stored.rule).name;
  record.reason = stored.reason;
  record.key = stored.key;
  record.beaten_by = stored.beaten_by;
  record.detail = stored.detail;
  record.ordinal = stored.ordinal;
  record.version = stored.version;
  record.version_is_time = stored.lateness.has_value();
  record.deferred_at = stored.deferred_at;
  record.attempts = stored.attempts;
  if (std::optional<tables::LogEntry> entry = tables.log.find(stored.ordinal)) {
    record.type = std::move(entry->type);
    record.id = std::move(entry->id);
    record.received_at = entry->received_at;
  }
  return record;
}

}  // namespace

Record record_of(tables::Tables& tables, const Settled& step) {
  Record record = common(tables, step);
  record.verdict = step.verdict.value_or(Verdict::applied);
  record.settled_at = step.settled_at;
  return record;
}

Record record_of(tables::Tables& tables, const Held& held) {
  Record record = common(tables, held);
  record.verdict = held.verdict;
  record.waits_for = held.waits_for;
  record.deadline = held.deadline;
  record.due = held.woken;
  return record;
}

std::vector<Record> records_of(tables::Tables& tables, Ordinal ordinal) {
  std::vector<Record> records;
  for (const Settled& step : tables.steps.of_event(ordinal)) {
    if (step.verdict) records.push_back(record_of(tables, step));
  }
  for (const Held& held : tables.held.of_event(ordinal)) records.push_back(record_of(tables, held));
  return records;
}

}  // namespace inorder::inspect
