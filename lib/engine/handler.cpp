#include "engine/handler.hpp"

#include <ranges>

#include "db/errors.hpp"
#include "db/savepoint.hpp"
#include "engine/facts.hpp"
#include "engine/record.hpp"
#include "engine/sequence.hpp"
#include "engine/wake.hpp"
#include "inorder/transaction.hpp"

namespace inorder::engine {
namespace {

/// The same for this run in the next try at the write, even if others have written in between.
std::uint64_t digest_of(const Engine& engine, const Subject& subject) {
  const Digest start{engine.runs, static_cast<std::uint64_t>(subject.rule.id)};
  return hash_content(hash(start, subject.event.id), subject.event).low;
}

void call(Engine& engine, Run& run) {
  engine.run = &run;
  try {
    Transaction transaction(engine, run);
    run.subject.rule.handle(transaction, run.question.claim);
    engine.run = nullptr;
  } catch (...) {
    engine.run = nullptr;
    run.error = db::blame_app().message;
  }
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

  tables::Tables& tables = engine.tables;
  const Step last_step = tables.steps.last();
  db::Savepoint savepoint(tables.db);
  call(engine, run);
  savepoint.leave();
  if (engine.broken) std::rethrow_exception(engine.broken);
  if (!tables.is_whole()) {
    fatal.errors[digest_of(engine, run.subject)] =
        run.error.value_or("its SQL rolled back the store's own writes");
    fatal.rules.insert(run.subject.rule.id);
    fatal.furthest = std::max(fatal.furthest, engine.runs);
    fatal.wasted += engine.runs;
    throw Redo();
  }
  if (run.succeeded() && savepoint.broke_foreign_key()) run.error = "FOREIGN KEY constraint failed";
  if (run.succeeded()) {
    savepoint.keep();
    return;
  }
  savepoint.undo();
  tables.steps.rewind(last_step);
  for (const Move& move : std::views::reverse(run.moves))
    tables.marks.restore(move.key, move.before);
}

std::optional<Move> advance(Engine& engine, const Run* run, std::string_view key,
                            const Version& version) {
  const std::optional<Mark> before = engine.tables.marks.find(key);
  if (before && (before->deleted() || version.empty())) return std::nullopt;
  if (before && version <= before->version) {
    if (run == nullptr || version < before->version) return std::nullopt;
    Rival holder;
    const auto contest =
        decide::contend(run->question.policy.ties, version, run->question.event, before->version,
                        holder.load(engine, before->holder, before->rule));
    if (!contest.wins) return std::nullopt;
  }
  Settled step{.ordinal = run != nullptr ? run->subject.ordinal : 0,
               .rule = run != nullptr ? run->subject.rule.id : whole_event,
               .effect = Effect::advanced,
               .key = std::string(key),
               .version = version,
               .settled_at = engine.now};
  const std::optional<Mark> after = append_effect(engine, step, before);
  return Move{std::move(step.key), before, *after};
}

void announce(Engine& engine, const Move& move) {
  wake_waiters(engine, move.key, move.after, move.before.has_value());
  if (move.after.version.size() == 1) follow_sequence(engine, move.key);
}

}  // namespace inorder::engine
