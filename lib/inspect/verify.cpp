// The checks that SQL alone can make are in tables/audit.cpp. Here are those that need versions
// compared, the watermarks as the engine sees them, or the index of ids.

#include <algorithm>
#include <array>

#include "db/errors.hpp"
#include "engine/sequence.hpp"
#include "inorder/reader.hpp"
#include "tables/audit.hpp"
#include "tables/tables.hpp"

namespace inorder {
namespace {

using tables::Audit;
using tables::Tables;

constexpr std::size_t most_faults = 100;

/// Thrown to stop a search once enough faults are known.
struct Enough {};

std::string event_named(Ordinal ordinal) { return "event " + std::to_string(ordinal); }

bool may_follow(const Mark& from, const Mark& to) {
  if (from.deleted() || to.kind == Effect::once) return false;
  if (to.deleted()) return true;
  return to.kind == Effect::sequence ? from.version < to.version : from.version <= to.version;
}

void check_moves(Tables& tables, const Audit::Report& report) {
  Audit(tables.db).each_move([&](std::string_view key, const Mark& from, const Mark& to) {
    if (may_follow(from, to)) return;
    report(event_named(to.holder) + " moved the watermark of " + in_quotes(key) +
           ", though it does not beat " + event_named(from.holder));
  });
}

void check_sleepers(Tables& tables, const Audit::Report& report) {
  Audit(tables.db).each_sleeper([&](const tables::Sleeper& held) {
    if (!held.waits_for.empty() && tables.marks.find(held.waits_for)) {
      report(event_named(held.ordinal) + " waits for " + in_quotes(held.waits_for) +
             ", which is set");
    }
    if (held.key.empty() || held.reason == Reason::invalid) return;
    const std::optional<Mark> mark = tables.marks.find(held.key);
    if (mark && mark->deleted()) {
      report(event_named(held.ordinal) + " is pending under " + in_quotes(held.key) +
             ", which is deleted");
    } else if (held.reason == Reason::gap && (!mark || mark->kind >= Effect::sequence)) {
      const std::optional<std::int64_t> next = engine::awaited_number(tables, held.key);
      if (!next || held.number > next) return;
      report(event_named(held.ordinal) + " waits in " + in_quotes(held.key) +
             ", though its turn has come");
    }
  });
}

/// A conflict and an unreadable event are known by all that they hold, and not by their id.
bool has_right_fingerprint(Tables& tables, const tables::Identified& event) {
  if (event.fingerprint == tables.ids.of_id(event.id)) return true;
  const std::optional<tables::LogEntry> entry = tables.log.find(event.ordinal);
  if (!entry || entry->erased || event.fingerprint == tables.ids.of_whole(*entry)) return true;
  const auto gave_up = [](const Settled& step) {
    return step.rule == whole_event && step.verdict == Verdict::discarded;
  };
  return tables.held.find(event.ordinal, whole_event) ||
         std::ranges::any_of(tables.steps.of_event(event.ordinal), gave_up);
}

bool is_same(Tables& tables, Ordinal other, const tables::Identified& event) {
  const auto matches = [&](const auto& found) {
    return found && found->fingerprint == event.fingerprint && found->id == event.id;
  };
  return matches(tables.log.find(other)) || matches(tables.pruned_ids.find(other));
}

void check_ids(Tables& tables, const Audit::Report& report) {
  Audit(tables.db).each_identified([&](const tables::Identified& event) {
    const std::vector<Ordinal> found = tables.ids.candidates(event.fingerprint);
    if (std::ranges::count(found, event.ordinal) == 0 || !has_right_fingerprint(tables, event)) {
      report("the index of ids lacks " + event_named(event.ordinal) +
             ", so its redelivery would run");
    }
    for (const Ordinal other : found) {
      if (other >= event.ordinal || !is_same(tables, other, event)) continue;
      report(event_named(event.ordinal) + " has the id of " + event_named(other) +
             ", and is no conflict");
    }
  });
}

void check_all(Tables& tables, std::vector<std::string>& faults, const Progress& progress) {
  const Audit::Report report = [&](std::string fault) {
    if (faults.empty() || faults.back() != fault) faults.push_back(std::move(fault));
    if (faults.size() == most_faults) throw Enough();
  };
  constexpr std::array walks{check_moves, check_sleepers, check_ids};
  const std::int64_t total = 2 + std::ssize(Audit::checks()) + std::ssize(walks);
  std::int64_t done = 0;
  const auto run = [&](const auto& check) {
    if (progress) progress(done++, total);
    try {
      check();
    } catch (const Exception& error) {
      if (error.code() != Code::corrupt && error.code() != Code::sql) throw;
      tables.db.forget_fault();
      report(std::string(db::without_advice(error.what())));
    }
  };

  Audit audit(tables.db);
  run([&] { audit.check_file(report); });
  if (!faults.empty()) return;  // Nothing that is read from such a file can be believed.
  run([&] { audit.check_schema(report); });
  for (const db::Sql sql : Audit::checks()) run([&] { audit.check(sql, report); });
  for (const auto walk : walks) run([&] { walk(tables, report); });
  if (progress) progress(total, total);
}

}  // namespace

std::vector<std::string> Reader::verify(const Progress& progress) {
  std::vector<std::string> faults;
  try {
    check_all(*tables_, faults, progress);
  } catch (const Enough&) {
    return faults;
  }
  return faults;
}

}  // namespace inorder
