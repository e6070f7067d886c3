#include "store/committer.hpp"

#include "db/settings.hpp"
#include "engine/due.hpp"
#include "engine/loop.hpp"
#include "engine/prune.hpp"
#include "engine/seed.hpp"
#include "model/time.hpp"
#include "os/files.hpp"
#include "store/entry.hpp"
#include "store/upgrade.hpp"

namespace inorder::store {
namespace {

/// Going without savepoints pays only if fewer than one write in this many has to begin again.
constexpr int careful_writes_after_a_redo = 50;
constexpr Duration between_tries_to_erase = std::chrono::seconds(1);

std::unique_ptr<db::Connection> open_upgraded(const std::filesystem::path& file,
                                              const Options& options) {
  std::unique_ptr<db::Connection> db = open_for_writing(file, options);
  const Entry entry(db->file());
  upgrade(*db, options);
  return db;
}

}  // namespace

Committer::Committer(const std::filesystem::path& file, const Rules& rules, const Options& options)
    : options_(options),
      db_(open_upgraded(file, options)),
      file_(db_->file()),
      foreign_keys_(db::enforces_foreign_keys(*db_)),
      storage_(*db_, options.upkeep),
      checkpoints_(*db_, options.upkeep.checkpoint_pages),
      rules_(rules),
      time_(options, !rules.list().empty()),
      listener_(options.on_commit),
      only_execs_(std::ranges::all_of(
          rules.list(), [](const Rule& rule) { return !rule.handle || rule.only_execs; })) {
  const auto has_handler = [](const Rule& rule) { return static_cast<bool>(rule.handle); };
  if (!db::in_memory(options) && std::ranges::any_of(rules.list(), has_handler))
    crash_marker_.emplace(db_->path());
  const auto ask = [&](const auto& question) {
    storage::Snapshot look(storage_, db::Access::read);
    const bool answer = question();
    look.commit();
    return answer;
  };
  if (!ask([&] { return rules_.recognise(storage_); })) {
    storage::Snapshot snapshot(storage_, db::Access::write);
    rules_.enrol(storage_);
    snapshot.commit();
  }
  // Every write runs new seeds, but a bad one should fail the opening.
  if (ask([&] { return engine::needs_seeding(storage_, rules_); })) write([](engine::Engine&) {});
}

Committer::~Committer() {
  // None of this is worth a wait or an error.
  db_->set_busy_timeout(Duration::zero());
  (void)attempt([&] { save_grace(); });
  if (!has_written_) return;
  (void)attempt([&] {
    if (!storage_.has_long_tail()) return;
    storage::Snapshot snapshot(storage_, db::Access::write);
    storage_.flush();
    snapshot.commit();
  });
  // Only a writer that closes last empties the WAL by itself. And a WAL that is left beside a file
  // which was put in ours' place would ruin that, unless others have gone on with it.
  (void)attempt([&] {
    if (db_->is_in_place() || !storage_.have_others_written()) db::empty_wal(*db_);
  });
}

void Committer::save_grace() {
  if (!time_.may_have_grace()) return;
  {
    storage::Snapshot look(storage_, db::Access::read);
    const bool any = time_.trim_grace(storage_);
    look.commit();
    if (!any) return;
  }
  storage::Snapshot snapshot(storage_, db::Access::write);
  time_.read(storage_);
  time_.save_grace(storage_);
  snapshot.commit();
}

Receipt Committer::try_write(const Body& body, Ending ending, engine::FatalRuns& fatal_runs) {
  storage::Snapshot snapshot(storage_, db::Access::write);
  rules_in_doubt_ |= storage_.take_schema_change();
  if (rules_in_doubt_) rules_.follow_file(storage_);
  if (crash_marker_) crash_marker_->begin_write();
  engine::WriteState state{time_, crash_marker_ ? &*crash_marker_ : nullptr, holds_deadlines};
  const Time now = state.time.read(storage_);
  engine::Engine engine{storage_, rules_, options_, fatal_runs, now, std::move(state)};
  engine::follow_clock(engine);
  engine::seed(engine);
  engine::run_due(engine);
  try {
    body(engine);
  } catch (...) {
    if (storage_.db.missed_buffered_rows()) throw engine::Redo();
    if (!engine.broken) throw;
  }
  if (storage_.db.missed_buffered_rows()) throw engine::Redo();
  engine.require_whole();
  engine::end_waits(engine);
  if (ending == Ending::commit) engine::keep_up(engine);
  storage_.keep_up();

  Receipt receipt = engine.receipt.take();
  receipt.more_due = engine.write.more_due;
  receipt.notices.assign(engine.write.notices.begin(), engine.write.notices.end());
  if (ending == Ending::roll_back) return receipt;
  Listener::Parcel parcel = listener_.wrap(receipt);
  snapshot.commit();
  rules_in_doubt_ = false;
  time_ = std::move(engine.write.time);
  if (crash_marker_) crash_marker_->committed();
  listener_.post(parcel);
  return receipt;
}

bool Committer::empty_wal_soon(Duration patience) {
  db_->set_busy_timeout(patience);
  const Result<bool> emptied = attempt([&] { return db::empty_wal(*db_); });
  db_->set_busy_timeout(options_.busy_timeout);
  return emptied.value();
}

bool Committer::finish_erasing(bool is_first_try) {
  storage::State& state = storage_.state;
  if (state.erasures_copied < state.erasures && storage_.has_strays()) {
    const db::BulkWork bulk(*db_, db::BulkWork::Kind::our_copies);
    storage::Snapshot snapshot(storage_, db::Access::write);
    storage_.remove_strays();
    state.erasures_copied = state.erasures;
    snapshot.commit();
  }
  const std::int64_t erasures = state.erasures;
  // A read that is about to end is worth a short wait. A long one must not slow every write.
  if (!empty_wal_soon(std::chrono::milliseconds(is_first_try ? 50 : 1))) return false;
  storage::Snapshot snapshot(storage_, db::Access::write);
  state.erasures_finished = std::max(state.erasures_finished, erasures);
  snapshot.commit();
  return true;
}

bool Committer::tidy_after_commit(bool has_erased, bool has_written_ids) {
  bool is_erasing = storage_.state.is_erasing();
  // The commit stands whatever happens here, and the next write tries again.
  (void)attempt([&] {
    if (is_erasing) {
      erasing_failed_at_ = engine::read_clock(options_);
      is_erasing = !finish_erasing(has_erased);
    }
  });
  // A commit that wrote the index of ids was long enough, so a checkpoint waits for the next.
  put_wal_off_ = !put_wal_off_ && has_written_ && has_written_ids;
  if (!put_wal_off_) (void)attempt([&] { checkpoints_.tend(); });
  has_written_ = true;
  return is_erasing;
}

Receipt Committer::write(const Body& body, Ending ending) {
  std::optional<Receipt> receipt;
  {
    const Entry entry(file_);
    const std::lock_guard turn(write_mutex_);
    pacer_.before_write();
    const storage::State& state = storage_.state;
    const std::int64_t erasures = state.erasures;
    const Ordinal ids_through = state.ids_through;
    engine::FatalRuns fatal_runs{.needs_savepoints = !only_execs_ || careful_writes_ > 0};
    const bool began_with_savepoints = fatal_runs.needs_savepoints;
    while (!receipt) {
      try {
        receipt.emplace(try_write(body, ending, fatal_runs));
      } catch (const engine::Redo&) {
        continue;
      } catch (const Exception& error) {
        // The next write, or a prune, may fit in the space of the WAL.
        if (error.code() == Code::full)
          (void)attempt([&] { empty_wal_soon(std::chrono::milliseconds(50)); });
        throw;
      }
    }
    careful_writes_ = fatal_runs.needs_savepoints == began_with_savepoints
                          ? std::max(careful_writes_ - 1, 0)
                          : careful_writes_after_a_redo;
    if (ending == Ending::commit) {
      receipt->erasure_pending =
          tidy_after_commit(state.erasures != erasures, state.ids_through != ids_through);
    }
    pacer_.after_write();
  }
  listener_.deliver();
  return std::move(*receipt);
}

std::optional<Time> Committer::next_deadline() {
  const Entry entry(file_);
  const std::lock_guard turn(write_mutex_);
  storage::Snapshot snapshot(storage_, db::Access::read);
  engine::WriteState write{time_, nullptr, holds_deadlines};
  const Time now = write.time.read(storage_);
  std::optional<Time> next = engine::next_due(storage_, rules_, write, now);
  const auto also = [&](const std::optional<Time>& at) {
    if (at && (!next || at < next)) next = at;
  };
  also(engine::next_upkeep(storage_, rules_, options_.keep, now));
  if (storage_.state.is_erasing()) {
    also(erasing_failed_at_ > now
             ? now
             : std::max(now, later_by(erasing_failed_at_, between_tries_to_erase)));
  }
  snapshot.commit();
  return next;
}

}  // namespace inorder::store
