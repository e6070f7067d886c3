// The checks that SQL alone can make are in storage/audit.cpp. Here are those that need versions
// compared, the watermarks as the engine sees them, or the index of ids.

#include <algorithm>
#include <array>

#include "db/errors.hpp"
#include "engine/context.hpp"
#include "engine/gaps.hpp"
#include "inorder/reader.hpp"
#include "storage/audit.hpp"
#include "storage/storage.hpp"

namespace inorder {
namespace {

using storage::Audit;
using storage::Storage;

constexpr std::size_t most_faults = 100;
constexpr std::size_t ids_at_once = std::size_t{1} << 19;

/// Thrown to stop a search once enough faults are known.
struct Enough {};

std::string event_named(Ordinal ordinal) { return "event " + std::to_string(ordinal); }

bool may_follow(const StoredWatermark& from, const StoredWatermark& to) {
  if (from.deleted() || to.kind == Effect::once) return false;
  if (to.deleted()) return true;
  return to.kind == Effect::sequence ? from.version < to.version : from.version <= to.version;
}

void check_moves(Storage& storage, const Audit::Report& report) {
  Audit(storage.db)
      .each_move([&](std::string_view key, const StoredWatermark& from, const StoredWatermark& to) {
        if (may_follow(from, to)) return;
        report(event_named(to.holder) + " moved the watermark of " + in_quotes(key) +
               ", though it does not beat " + event_named(from.holder));
      });
}

void check_unwoken(Storage& storage, const Audit::Report& report) {
  Audit(storage.db).each_unwoken([&](const storage::Unwoken& pending) {
    if (!pending.waits_for.empty() && storage.watermarks.find(pending.waits_for)) {
      report(event_named(pending.ordinal) + " waits for " + in_quotes(pending.waits_for) +
             ", which is set");
    }
    if (pending.key.empty() || pending.reason == Reason::invalid) return;
    const std::optional<StoredWatermark> watermark = storage.watermarks.find(pending.key);
    if (watermark && watermark->deleted()) {
      report(event_named(pending.ordinal) + " is pending under " + in_quotes(pending.key) +
             ", which is deleted");
    } else if (pending.reason == Reason::gap &&
               (!watermark || watermark->kind >= Effect::sequence)) {
      const std::optional<std::int64_t> next = engine::awaited_number(storage, pending.key);
      if (!next || pending.number > next) return;
      report(event_named(pending.ordinal) + " waits in " + in_quotes(pending.key) +
             ", though its turn has come");
    }
  });
}

/// A conflict and an unreadable event are known by all that they hold, and not by their id.
bool has_right_fingerprint(Storage& storage, const storage::Identified& event) {
  if (event.fingerprint == storage.ids.of_id(event.id)) return true;
  const std::optional<storage::LogEntry> entry = storage.log.find(event.ordinal);
  if (!entry || entry->erased || event.fingerprint == storage.ids.of_whole(*entry)) return true;
  const auto gave_up = [](const JournalEntry& step) {
    return step.rule == whole_event && step.verdict == Verdict::discarded;
  };
  const auto has_its_id = [&](Ordinal other) { return other < event.ordinal; };
  // The fingerprint of a conflict may be of its content, which only the rules can tell.
  return std::ranges::any_of(storage.ids.candidates(storage.ids.of_id(event.id)), has_its_id) ||
         storage.pending.find(event.ordinal, whole_event) ||
         std::ranges::any_of(storage.journal.of_event(event.ordinal), gave_up);
}

using Identity = std::pair<std::optional<storage::Fingerprint>, std::string>;

std::optional<Identity> identity_of(Storage& storage, Ordinal ordinal) {
  if (auto logged = storage.log.find(ordinal)) return Identity(logged->fingerprint, logged->id);
  if (auto pruned = storage.pruned_ids.find(ordinal))
    return Identity(pruned->fingerprint, pruned->id);
  return std::nullopt;
}

std::string not_indexed(Ordinal ordinal) {
  return "the index of ids lacks " + event_named(ordinal) + ", so its redelivery would run";
}

void check_indexed(Storage& storage, std::vector<storage::IdEntry>& events,
                   const Audit::Report& report) {
  std::ranges::sort(events);
  std::vector<bool> is_found(events.size());
  storage.ids.each_candidate(events, [&](const storage::IdEntry& event, Ordinal other) {
    if (other == event.ordinal) is_found[static_cast<std::size_t>(&event - events.data())] = true;
    if (other >= event.ordinal ||
        identity_of(storage, other) != identity_of(storage, event.ordinal))
      return;
    report(event_named(event.ordinal) + " has the id of " + event_named(other) +
           ", and is no conflict");
  });
  for (std::size_t at = 0; at < events.size(); ++at) {
    if (!is_found[at]) report(not_indexed(events[at].ordinal));
  }
  events.clear();
}

void check_ids(Storage& storage, const Audit::Report& report) {
  std::vector<storage::IdEntry> events;
  Audit(storage.db).each_identified([&](const storage::Identified& event) {
    if (!has_right_fingerprint(storage, event)) return report(not_indexed(event.ordinal));
    events.push_back({storage::Ids::print_of(event.fingerprint), event.ordinal});
    if (events.size() == ids_at_once) check_indexed(storage, events, report);
  });
  check_indexed(storage, events, report);
}

void check_all(Storage& storage, std::vector<std::string>& faults, const Progress& progress) {
  const Audit::Report report = [&](std::string fault) {
    if (faults.empty() || faults.back() != fault) faults.push_back(std::move(fault));
    if (faults.size() == most_faults) throw Enough();
  };
  constexpr std::array walks{check_moves, check_unwoken, check_ids};
  const std::int64_t total = 2 + std::ssize(Audit::checks()) + std::ssize(walks);
  std::int64_t done = 0;
  const auto run = [&](const auto& check) {
    if (progress) progress(done++, total);
    try {
      check();
    } catch (const db::Damage& damage) {
      storage.db.forget_fault();
      report(std::string(damage.finding()));
    } catch (const Exception& error) {
      if (error.code() != Code::corrupt && error.code() != Code::sql) throw;
      storage.db.forget_fault();
      report(error.what());
    }
  };

  Audit audit(storage.db);
  run([&] { audit.check_file(report); });
  if (!faults.empty()) return;  // Nothing that is read from such a file can be believed.
  run([&] { audit.check_schema(report); });
  for (const db::Sql sql : Audit::checks()) run([&] { audit.check(sql, report); });
  for (const auto walk : walks) run([&] { walk(storage, report); });
  if (progress) progress(total, total);
}

}  // namespace

std::vector<std::string> Reader::verify(const Progress& progress) {
  std::vector<std::string> faults;
  try {
    check_all(context_.storage, faults, progress);
  } catch (const Enough&) {
    return faults;
  }
  return faults;
}

}  // namespace inorder
