#include "engine/handler.hpp"

#include <ranges>

#include "db/errors.hpp"
#include "db/transaction.hpp"
#include "engine/facts.hpp"
#include "engine/record.hpp"
#include "engine/sequence.hpp"
#include "engine/wake.hpp"
#include "inorder/transaction.hpp"
#include "model/version.hpp"

namespace inorder::engine {
namespace {

/// The same for this run in the next try at the write, even if others have written in between.
std::uint64_t digest_of(const Engine& engine, const Subject& subject) {
  const Digest start{engine.runs, static_cast<std::uint64_t>(subject.rule.id)};
  return hash_content(hash(start, subject.event.id), subject.event).low;
}

/// The same for this event and rule at a later start, when the event may have another ordinal.
std::uint64_t identity_of(const Engine& engine, const Subject& subject) {
  const Digest key{static_cast<std::uint64_t>(engine.storage.state.seed),
                   static_cast<std::uint64_t>(subject.rule.id)};
  return (subject.event.id.empty() ? hash_content(key, subject.event) : hash(key, subject.event.id))
             .low |
         1;
}

/// Returns what the handler threw, if it did.
std::optional<Error> call(Engine& engine, Run& run) {
  CrashMarker* const marker = engine.write.crash_marker;
  const std::uint64_t identity = marker != nullptr ? identity_of(engine, run.subject) : 0;
  if (marker != nullptr && marker->is_blamed(identity)) {
    run.error = {
        "the process ended twice running while this handler ran on this event: it crashed, or had "
        "to be killed",
        true};
    return std::nullopt;
  }
  std::optional<db::TimeLimit>& limit = engine.storage.db.guard().time_limit;
  limit = {engine.options.handler_timeout, &engine.options.stop};
  engine.run = &run;
  if (marker != nullptr) marker->enter(identity);
  Result<> called = attempt([&] {
    Transaction transaction(engine.context);
    run.subject.rule.handle(transaction, run.question.claim);
  });
  if (marker != nullptr) marker->leave();
  engine.run = nullptr;
  const db::TimeLimit timing = *std::exchange(limit, std::nullopt);
  if (timing.stopped)
    throw Exception(Code::interrupted,
                    "a handler of rule " + in_quotes(run.subject.rule.name) +
                        " was interrupted, and nothing of this write was stored");
  if (timing.passed) {
    run.error = {"its SQL was still running at the end of handler_timeout", true};
  } else if (!called) {
    run.error = {called.error().message, called.error().code == Code::no_memory};
  }
  return called ? std::nullopt : std::optional(std::move(called).error());
}

/// Throws for a fault of this store's file or of the machine. True if the failure may be either
/// theirs or the handler's, so that only a second try can tell.
bool is_in_doubt(Engine& engine, const std::optional<Error>& thrown) {
  db::Connection& db = engine.storage.db;
  // If the rest of the write finds memory a second time, it is this handler that asks too much.
  if (thrown && thrown->code == Code::no_memory) return true;
  if (const std::optional<Error>& fault = db.fault()) {
    // SQLite also says "full" when AUTOINCREMENT has no number left.
    if (fault->code == Code::no_memory) return true;
    if (fault->code == Code::full && !db.has_size_limit()) return true;
    throw Exception(*fault);
  }
  if (db.in_transaction() || !db.was_lent()) return false;
  // Statements of the handler's own have ended the transaction, and we may not have seen why.
  if (thrown && thrown->code != Code::full && db::is_environmental(thrown->code))
    throw Exception(*thrown);
  return !thrown || thrown->code != Code::sql;
}

/// Begins the write again. This run will then fail without being called, unless it gets a second
/// try.
[[noreturn]] void redo(Engine& engine, const Run& run, bool in_doubt) {
  FatalRuns& fatal = engine.fatal_runs;
  const std::uint64_t digest = digest_of(engine, run.subject);
  if (!in_doubt || !fatal.suspects.insert(digest).second) {
    const std::optional<Error>& fault = engine.storage.db.fault();
    fatal.errors[digest] = run.error.value_or(
        Failure{fault ? fault->message : "its SQL rolled back the store's own writes"});
  }
  fatal.rules.insert(run.subject.rule.id);
  fatal.furthest = std::max(fatal.furthest, engine.runs);
  fatal.wasted += engine.runs;
  throw Redo();
}

void grant(Engine& engine, Run& run) {
  Requests& asked = run.requests;
  Requests& granted = engine.write.requests;
  const auto add = [](auto& from, auto& to) { std::ranges::move(from, std::back_inserter(to)); };
  for (std::string& topic : run.notices) engine.write.notices.insert(std::move(topic));
  add(asked.keys_to_erase, granted.keys_to_erase);
  add(asked.keys_to_forget, granted.keys_to_forget);
  add(asked.events_to_erase, granted.events_to_erase);
}

}  // namespace

void run_handler(Engine& engine, Run& run) {
  if (!run.subject.rule.handle) return;
  ++engine.runs;
  FatalRuns& fatal = engine.fatal_runs;
  if (fatal.rules.contains(run.subject.rule.id)) {
    const auto known = fatal.errors.find(digest_of(engine, run.subject));
    if (known != fatal.errors.end()) {
      run.error = known->second;
    } else if (fatal.are_too_many_after(engine.runs)) {
      run.retry_in = Duration(1);
    }
    if (!run.succeeded()) return;
  }

  storage::Storage& storage = engine.storage;
  const Step last_step = storage.journal.last();
  const std::int64_t changes = storage.db.total_changes();
  db::Savepoint savepoint(storage.db, fatal.needs_savepoints);
  for (db::Buffer* buffer : storage.db.buffers()) buffer->enter_savepoint();
  const std::optional<Error> thrown = call(engine, run);
  if (engine.broken) std::rethrow_exception(engine.broken);
  const bool in_doubt = is_in_doubt(engine, thrown);
  savepoint.leave();
  if (storage.db.missed_buffered_rows()) throw Redo();
  if (in_doubt || !storage.is_whole()) redo(engine, run, in_doubt);
  if (run.succeeded() && savepoint.broke_foreign_key())
    run.error = {"FOREIGN KEY constraint failed"};
  // A statement that fails takes itself back, unless it says OR FAIL.
  if (!run.succeeded() && !fatal.needs_savepoints &&
      (run.has_run_sql || storage.db.total_changes() != changes)) {
    fatal.needs_savepoints = true;
    throw Redo();
  }
  for (db::Buffer* buffer : storage.db.buffers()) buffer->leave_savepoint(!run.succeeded());
  if (run.succeeded()) {
    savepoint.keep();
    grant(engine, run);
    return;
  }
  savepoint.undo();
  storage.journal.rewind(last_step);
  for (const Move& move : std::views::reverse(run.moves))
    storage.watermarks.restore(move.key, move.before);
}

std::optional<Move> advance(Engine& engine, const Run* run, std::string_view key,
                            const Version& version) {
  const std::optional<StoredWatermark> before = engine.storage.watermarks.find(key);
  if (before && (before->deleted() || version.empty())) return std::nullopt;
  if (before && version <= before->version) {
    if (run == nullptr || version < before->version) return std::nullopt;
    Rival holder;
    const auto contest =
        decide::contend(run->question.policy.ties, version, run->question.event, before->version,
                        holder.load(engine, before->holder, before->rule));
    if (!contest.wins) return std::nullopt;
  }
  JournalEntry step{.ordinal = run != nullptr ? run->subject.ordinal : 0,
                    .rule = run != nullptr ? run->subject.rule.id : whole_event,
                    .effect = Effect::advanced,
                    .key = std::string(key),
                    .version = version,
                    .settled_at = engine.now};
  const std::optional<StoredWatermark> after = append_effect(engine, step, before);
  return Move{std::move(step.key), before, *after};
}

void announce(Engine& engine, const Move& move) {
  wake_waiters(engine, move.key, move.after, move.before.has_value());
  if (number_in(move.after.version)) follow_sequence(engine, move.key);
}

}  // namespace inorder::engine
