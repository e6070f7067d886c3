#include "db/wal.hpp"

#include <sqlite3.h>

#include <algorithm>

namespace inorder::db {
namespace {

constexpr int small_commit_pages = 32;
constexpr int fewest_new_pages = 256;
constexpr int pages_grown_at_once = 64;
/// Pruning writes down the ids that it keeps before it frees any page.
constexpr int pages_kept_for_pruning = 32;

struct WalProgress {
  std::int64_t pages = 0;       ///< In the WAL.
  std::int64_t copied = 0;      ///< How many of them are in the file too.
  std::int64_t page_count = 0;  ///< Of the database, at the last commit. 0 if it does not say.
};

/// Nothing if it cannot be read, which a caller must take for the worst.
std::optional<WalProgress> progress_of(Connection& db) {
  constexpr int region_bytes = 32768;
  constexpr int pages_word = 4;
  constexpr int page_count_word = 5;
  constexpr int copied_word = 24;
  if (!db.has_wal) return WalProgress();
  sqlite3_file* file = open_file(db.handle(), SQLITE_FCNTL_FILE_POINTER);
  volatile void* region = nullptr;
  file->pMethods->xShmMap(file, 0, region_bytes, 0, &region);
  if (region == nullptr) return std::nullopt;
  const auto* words = static_cast<const volatile std::uint32_t*>(region);
  return WalProgress{words[pages_word], words[copied_word], words[page_count_word]};
}

std::int64_t page_count(Connection& db) { return db.number("PRAGMA page_count").value_or(0); }
std::int64_t page_size(Connection& db) { return db.number("PRAGMA page_size").value_or(1); }

int change_lock(Connection& db, WalLock lock, int how) {
  sqlite3_file* file = open_file(db.handle(), SQLITE_FCNTL_FILE_POINTER);
  return file->pMethods->xShmLock(
      file, static_cast<int>(lock), 1,
      how | (lock == WalLock::file ? SQLITE_SHM_SHARED : SQLITE_SHM_EXCLUSIVE));
}

std::int64_t size_of(Connection& db, int which) {
  sqlite3_int64 bytes = 0;
  if (sqlite3_file* file = open_file(db.handle(), which))
    db.check(file->pMethods->xFileSize(file, &bytes));
  return bytes;
}

/// Checkpoints while holding a lock. True if all of the WAL is then in the file.
bool checkpoint(Connection& db, WalLock lock, int mode) {
  for (int tries = 0; !try_lock(db, lock); ++tries) {
    if (!db.wait_for_lock(tries)) return false;
  }
  int pages = 0;
  int copied = 0;
  const int status = sqlite3_wal_checkpoint_v2(db.handle(), "main", mode, &pages, &copied);
  unlock(db, lock);
  if (status != SQLITE_BUSY) db.check(status);
  return status == SQLITE_OK && copied == pages;
}

}  // namespace

void use_wal(Connection& db) {
  // When two processes create a file together, this can answer BUSY without having waited.
  for (int tries = 0;; ++tries) {
    const Result<std::string> mode = attempt([&] {
      Rows rows = db.query("PRAGMA main.journal_mode = WAL");
      std::string answer(rows.next() ? rows.text(0) : "");
      rows.finish();  // The change commits as the statement ends.
      return answer;
    });
    if (!mode && mode.error().code == Code::busy && db.wait_for_lock(tries)) continue;
    if (mode.value() == "memory") return;
    if (mode.value() != "wal")
      throw Exception(Code::io, db.file() + ": this file system cannot hold a WAL");
    db.run("PRAGMA schema_version");  // A read opens the WAL.
    db.has_wal = true;
    return db.require_in_place();
  }
}

bool try_lock(Connection& db, WalLock lock) {
  return change_lock(db, lock, SQLITE_SHM_LOCK) == SQLITE_OK;
}

void unlock(Connection& db, WalLock lock) { change_lock(db, lock, SQLITE_SHM_UNLOCK); }

bool next_write_restarts_wal(Connection& db) {
  const std::optional<WalProgress> wal = progress_of(db);
  return !wal || (wal->pages != 0 && wal->copied >= wal->pages);
}

sqlite3_file* open_file(sqlite3* handle, int which) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle, "main", which, static_cast<void*>(&file));
  return file != nullptr && file->pMethods != nullptr ? file : nullptr;
}

std::int64_t file_bytes(Connection& db) { return size_of(db, SQLITE_FCNTL_FILE_POINTER); }

std::int64_t wal_bytes(Connection& db) { return size_of(db, SQLITE_FCNTL_JOURNAL_POINTER); }

std::int64_t pages_beyond_file(Connection& db) {
  return page_count(db) - file_bytes(db) / page_size(db);
}

bool has_grown(Connection& db) {
  const std::int64_t committed = progress_of(db).value_or(WalProgress()).page_count;
  return committed != 0 ? page_count(db) > committed : pages_beyond_file(db) > 0;
}

void grow_file(Connection& db) {
  sqlite3_file* file = open_file(db.handle(), SQLITE_FCNTL_FILE_POINTER);
  const std::int64_t page = page_size(db);
  const std::int64_t pages = page_count(db);
  // SQLite heeds the hint only while it has a size to round up to.
  const auto grow = [&](std::int64_t spare, std::int64_t rounding) {
    int chunk = static_cast<int>(rounding * page);
    sqlite3_int64 bytes = (pages + spare) * page;
    file->pMethods->xFileControl(file, SQLITE_FCNTL_CHUNK_SIZE, &chunk);
    const int status = file->pMethods->xFileControl(file, SQLITE_FCNTL_SIZE_HINT, &bytes);
    chunk = 0;
    file->pMethods->xFileControl(file, SQLITE_FCNTL_CHUNK_SIZE, &chunk);
    return status == SQLITE_OK || status == SQLITE_NOTFOUND;
  };
  if (grow(pages_kept_for_pruning, pages_grown_at_once) || grow(pages_kept_for_pruning, 1)) return;
  if (db.pragma("freelist_count") == 0 || !grow(0, 1)) db.check(SQLITE_FULL);
}

void sync_wal(Connection& db) {
  if (sqlite3_file* wal = open_file(db.handle(), SQLITE_FCNTL_JOURNAL_POINTER))
    db.check(wal->pMethods->xSync(wal, SQLITE_SYNC_FULL));
}

// A checkpoint that cannot get the write lock goes on without it. So the one that cuts the WAL,
// which must take that lock itself, is kept from copying anything.
bool empty_wal(Connection& db) {
  if (!db.has_wal) return true;
  if (!checkpoint(db, WalLock::write, SQLITE_CHECKPOINT_PASSIVE) ||
      !checkpoint(db, WalLock::file, SQLITE_CHECKPOINT_TRUNCATE)) {
    return false;
  }
  sync_wal(db);
  return true;
}

// A long WAL pays where a page is written again and again, and is copied once. Pages that lengthen
// the file gain nothing by waiting, and would only make one checkpoint a long stall.
bool Checkpoints::has_many_new_pages(std::int64_t pages) {
  const int many = std::max(most_pages_ / 6, fewest_new_pages);
  return pages >= many && page_count(db_) - page_count_ >= many;
}

void Checkpoints::tend() {
  const std::int64_t pages = progress_of(db_).value_or(WalProgress()).pages;
  if (pages < tended_at_) tended_at_ = tried_at_ = 0;
  const std::int64_t written = pages - std::exchange(tended_at_, pages);
  // A sync takes over twice as long if the file has grown, so small commits use a short WAL again.
  const int limit = written <= small_commit_pages ? std::min(most_pages_, 1000) : most_pages_;
  // While a reader keeps the WAL from starting again, each try would cost two syncs.
  if (pages <= tried_at_ + most_pages_ / 16) return;
  if (pages < limit && !has_many_new_pages(pages)) return;
  tried_at_ = pages;
  page_count_ = page_count(db_);
  checkpoint(db_, WalLock::write, SQLITE_CHECKPOINT_PASSIVE);
}

}  // namespace inorder::db
