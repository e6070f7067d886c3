// The copy is never changed: a draft of it is brought up to date beside the store, and SQLite's
// backup API then writes that into the store's own file, as one transaction. So programs that have
// the store open go on with it, and a crash leaves all of the old or all of the new.

#include "inorder/restore.hpp"

#include <sqlite3.h>

#include <system_error>

#include "db/copy.hpp"
#include "engine/followers.hpp"
#include "storage/audit.hpp"
#include "store/catch_up.hpp"
#include "store/entry.hpp"
#include "store/erase_again.hpp"

namespace inorder {
namespace {

namespace fs = std::filesystem;

/// Holds a store's write lock from its making, and can replace all that is in the store.
class Overwrite {
 public:
  Overwrite(const fs::path& file, const Options& options, db::Connection& source)
      : db_(file, options, db::Access::write), as_(db_.guard(), db::Author::library) {
    db::use_wal(db_);
    db_.script("PRAGMA cache_spill = ON; PRAGMA schema_version");  // It has no savepoint.
    // As in any write that may start the WAL again: see `db/wal.hpp`.
    for (int tries = 0; !db::try_lock(db_, db::WalLock::checkpoint); ++tries) {
      if (!db_.wait_for_lock(tries)) db_.check(SQLITE_BUSY);
    }
    blocks_checkpoints_.reset(&db_);
    backup_.reset(sqlite3_backup_init(db_.handle(), "main", source.handle(), "main"));
    if (!backup_) db_.check(sqlite3_extended_errcode(db_.handle()));
    step(0);  // A step of no pages takes the lock, and keeps it.
  }

  void commit(const Progress& progress) {
    constexpr int pages_a_step = 2048;
    db_.require_in_place();
    while (!step(pages_a_step)) {
      const int total = sqlite3_backup_pagecount(backup_.get());
      if (progress) progress(total - sqlite3_backup_remaining(backup_.get()), total);
    }
    backup_.reset();
    blocks_checkpoints_.reset();
    db_.set_busy_timeout(std::chrono::milliseconds(50));
    (void)attempt([&] { return db::empty_wal(db_); });  // Or else the next writer does.
  }

 private:
  struct Finish {
    void operator()(sqlite3_backup* backup) const { sqlite3_backup_finish(backup); }
    void operator()(db::Connection* db) const { db::unlock(*db, db::WalLock::checkpoint); }
  };

  /// True once it has committed.
  bool step(int pages) {
    const int status = sqlite3_backup_step(backup_.get(), pages);
    if (status == SQLITE_OK || status == SQLITE_DONE) return status == SQLITE_DONE;
    backup_.reset();  // Only now does the connection have the error.
    db_.check(status);
    return false;
  }

  db::Connection db_;
  db::Guard::As as_;
  std::unique_ptr<db::Connection, Finish> blocks_checkpoints_;
  std::unique_ptr<sqlite3_backup, Finish> backup_;
};

bool has_bytes(const fs::path& file) {
  std::error_code missing;
  return fs::file_size(file, missing) > 0 && !missing;
}

fs::path name_for_displaced(const fs::path& file) {
  for (int number = 1;; ++number) {
    fs::path name = os::beside(file, ".displaced-" + std::to_string(number) + ".bak");
    if (!fs::exists(fs::symlink_status(name))) return name;
  }
}

void copy_and_check(const fs::path& copy, const fs::path& draft, const Options& options,
                    const Progress& progress) {
  db::Connection source(copy, options, db::Access::read);
  {
    const db::Scope snapshot(source, db::Access::read);
    storage::Schema schema(source);
    schema.refuse_newer();
    if (schema.format() == 0) schema.require_current();
    source.require_whole_pages();
    storage::Audit(source).check_file([&](const std::string& fault) {
      throw Exception(Code::corrupt, os::utf8(copy) + " cannot be restored. " + fault);
    });
  }
  db::copy_into(source, draft, options, progress);
}

/// A file in WAL mode cannot change the size of its pages.
void match_page_size(const fs::path& draft, const Options& options, db::Connection& live) {
  live.run("PRAGMA schema_version");
  db::Connection ours(draft, options, db::Access::write);
  if (const std::int64_t size = live.pragma("page_size"); size != ours.pragma("page_size"))
    ours.script("PRAGMA page_size = " + std::to_string(size) + "; VACUUM");
}

Restored write_over(const fs::path& file, const fs::path& draft_file, const Options& options,
                    const RestoreOptions& how) {
  db::Connection live_db(file, options, db::Access::read);
  const store::Entry entry(live_db.file());
  storage::Storage live(live_db, options.upkeep);
  storage::Snapshot(live, db::Access::read).commit();
  match_page_size(draft_file, options, live_db);
  engine::Past past{live};
  const bool carries = how.rules && !how.discard_newer;
  store::Draft draft(draft_file, carries ? engine::following(past, *how.rules) : Rules(), options);
  store::CatchUp catch_up(past, draft, how);
  catch_up.prepare();
  draft.tidy();

  Overwrite overwrite(file, options, draft.db());
  catch_up.finish();
  Restored restored = catch_up.result;
  {
    storage::Snapshot snapshot(live, db::Access::read);
    draft.write([&](engine::Engine& engine) {
      restored.erased = catch_up.result.erased + store::erase_what_was_pruned(engine, live);
    });
    snapshot.commit();
  }
  draft.tidy();
  restored.displaced = name_for_displaced(file);
  db::back_up(live_db, *restored.displaced, options, how.progress);
  const Result<> written = attempt([&] { overwrite.commit(how.progress); });
  // After an I/O error it may have committed all the same, and then that is the only copy.
  if (std::error_code ignored; !written && written.error().code == Code::full)
    fs::remove(*restored.displaced, ignored);
  written.value();
  return restored;
}

/// For a store that SQLite cannot work with, or none. Its WAL must never meet the new file.
Restored move_in(const fs::path& file, const fs::path& draft_file, const Options& options) {
  const Result<std::pair<Ordinal, Step>> last = attempt([&] {
    if (!has_bytes(file)) return std::pair<Ordinal, Step>();
    db::Connection db(file, options, db::Access::read);
    storage::Storage live(db, options.upkeep);
    const storage::Snapshot snapshot(live, db::Access::read);
    return std::pair(live.log.last(), live.journal.last());
  });
  const std::pair<Ordinal, Step> end = last ? last.value() : std::pair<Ordinal, Step>();
  const os::ScratchFile whole(file);
  {
    store::Draft draft(draft_file, {}, options);
    draft.write([&](engine::Engine& engine) {
      store::go_on_from(engine.storage, end.first, end.second);
      engine.storage.actions.add({engine.now, "restore"});
    });
    draft.tidy();
    db::copy_into(draft.db(), whole.path(), options, {});
  }
  Restored restored{.was_damaged = has_bytes(file)};
  const fs::path displaced = name_for_displaced(file);
  for (const char* side : {"-wal", "-journal", ""}) {
    if (!has_bytes(os::beside(file, side))) continue;
    os::rename_durably(os::beside(file, side), os::beside(displaced, side));
    restored.displaced = os::beside(displaced, side);
  }
  for (const char* side : {"-wal", "-shm"}) fs::remove(os::beside(file, side));
  os::rename_durably(whole.path(), file);
  return restored;
}

}  // namespace

Result<Restored> restore(const fs::path& file, const fs::path& copy, const Options& options,
                         const RestoreOptions& how) {
  return attempt([&] {
    if (how.rules) store::require_sound(*how.rules);
    if (db::in_memory(options) || file == ":memory:")
      throw Exception(Code::bad_call, "a store in memory cannot be restored");
    if (const auto id = os::id_of(file); id && id == os::id_of(copy))
      throw Exception(Code::bad_call, os::utf8(copy) + " is the store itself, and no copy of it");
    const fs::path place = fs::is_symlink(file) ? fs::weakly_canonical(file) : file;
    if (fs::exists(place)) os::require_file(place);
    const os::ScratchFile draft(place);
    os::ScratchFile::remove_abandoned(place);
    copy_and_check(copy, draft.path(), options, how.progress);
    if (has_bytes(place)) {
      Result<Restored> restored =
          attempt([&] { return write_over(place, draft.path(), options, how); });
      if (restored || restored.error().code != Code::corrupt) return std::move(restored).value();
      if (!how.discard_newer) {
        throw Exception(Code::bad_call,
                        "cannot tell what the copy lacks (" + restored.error().message +
                            "). To put it in place all the same, give --discard-newer");
      }
    }
    return move_in(place, draft.path(), options);
  });
}

}  // namespace inorder
