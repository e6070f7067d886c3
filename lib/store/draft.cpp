#include "store/draft.hpp"

#include "db/gathering_vfs.hpp"
#include "engine/timekeeper.hpp"
#include "storage/app_schema.hpp"
#include "storage/backfills.hpp"
#include "store/pacing.hpp"
#include "store/upgrade.hpp"

namespace inorder::store {
namespace {

Options for_a_draft(Options options) {
  options.durability = Durability::normal;  // What is synced is the copy that is made of it.
  options.backup_before_migrating = false;
  options.create = true;
  if (db::in_memory(options)) options.vfs.clear();
  return options;
}

std::unique_ptr<db::Connection> open_draft(const std::filesystem::path& file, Options options,
                                           const db::ClockVfs& clock) {
  options.vfs = clock.name();
  std::unique_ptr<db::Connection> db = open_for_writing(file, options);
  upgrade(*db, options);
  return db;
}

}  // namespace

void require_sound(const Rules& rules) {
  if (const std::optional<RuleFault> fault = rules.find_fault())
    throw Exception(Code::bad_rules, "rule " + in_quotes(fault->rule) + ": " + fault->message);
}

void go_on_from(storage::Storage& draft, Ordinal ordinal, Step step) {
  if (ordinal > draft.log.last()) draft.log.skip_to(ordinal);
  if (step > draft.journal.last()) {
    draft.state.step_floor = step;
    draft.journal.load();
  }
  draft.state.put(rebuilt_through, -1);
  storage::AppSchema(draft.db).set_rebuilt_from({});
}

Draft::Draft(const std::filesystem::path& file, const Rules& rules, Options options)
    : options_(for_a_draft(std::move(options))),
      clock_(db::vfs_for_writing(options_.vfs)),
      db_(open_draft(file, options_, clock_)),
      storage_(*db_, options_.upkeep),
      checkpoints_(*db_, options_.upkeep.checkpoint_pages),
      rules_(rules) {
  rules_.follows_timeline = true;
  storage::Snapshot snapshot(storage_, db::Access::write);
  if (!rules_.recognise(storage_)) rules_.enrol(storage_);
  snapshot.commit();
}

void Draft::write(const std::function<void(engine::Engine&)>& body) {
  for (engine::FatalRuns fatal_runs;;) {
    try {
      storage::Snapshot snapshot(storage_, db::Access::write);
      engine::Engine engine{storage_,
                            rules_,
                            options_,
                            fatal_runs,
                            engine::read_clock(options_),
                            {engine::Timekeeper(options_, false)}};
      // So that a column such as `created_at DEFAULT CURRENT_TIMESTAMP` keeps its time.
      const db::ClockVfs::Reading sql_time(clock_, engine.now);
      body(engine);
      engine.require_whole();
      storage_.keep_up();
      snapshot.commit();
      break;
    } catch (const engine::Redo&) {
      continue;
    }
  }
  checkpoints_.tend();
}

engine::RebuildPlace Draft::follow(
    engine::Past& past, const std::function<bool(const engine::RebuildPlace&)>& goes_on) {
  engine::Rebuild rebuild(past);
  engine::RebuildPlace place;
  write([&](engine::Engine& engine) { place = rebuild.start(engine); });
  do {
    engine::RebuildPlace next;
    write([&](engine::Engine& engine) { rebuild.go_on(engine, next = place, events_a_write); });
    place = next;
  } while (goes_on(place) && !place.done);
  if (place.done) {
    write([&](engine::Engine& engine) {
      storage::Backfills(engine.storage.db).copy_from(past.old.db);
    });
  }
  return place;
}

void Draft::tidy() {
  const db::BulkWork bulk(*db_, db::BulkWork::Kind::our_copies);
  storage::Snapshot snapshot(storage_, db::Access::write);
  storage::State& state = storage_.state;
  if (state.erasures_copied < state.erasures && storage_.has_strays()) storage_.remove_strays();
  state.erasures_copied = state.erasures_finished = state.erasures;
  storage_.flush();
  snapshot.commit();
}

}  // namespace inorder::store
