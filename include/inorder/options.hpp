#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "inorder/event.hpp"
#include "inorder/receipt.hpp"

namespace SQLite {
class Database;
}

namespace inorder {

/// Told of long work between its steps, with no lock held unless the call says so.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

/// An event past one of these is parked as invalid.
struct Limits {
  std::size_t payload_bytes = std::size_t{16} << 20;  ///< Only its first kilobyte is kept.
  std::size_t name_bytes = 4096;                      ///< A key, an id or a type.
  std::size_t prerequisites = 100'000;
};

/// How long settled events are kept, and how long their ids are. Not set: for ever.
struct Retention {
  std::optional<Duration> events{};
  std::optional<Duration> ids{};  ///< A redelivery older than this counts as a new event.
};

enum class Durability : std::uint8_t {
  full,    ///< A commit survives a power cut.
  normal,  ///< A commit survives a crash of the app. A power cut may undo the last ones.
};

/// When upkeep is done. Results never depend on these; small values let tests reach it quickly.
struct Upkeep {
  std::size_t flush_every = 32'768;  ///< Events between writes of the id and watermark indexes.

  /// The size of WAL at which it is copied into the file: sooner, if a sixth as many are new.
  int checkpoint_pages = 7'500;
};

struct Options {
  /// The app's own schema: each step runs once, in order, in a transaction of its own. A step may
  /// hold many statements. Only ever append to this list. An empty list checks nothing.
  std::vector<std::string> migrations{};

  /// Before migrating a file that holds anything, copy it to `FILE.before-N-M.bak`. Such a copy
  /// keeps the text of events that are erased later, and nothing removes it but you.
  bool backup_before_migrating = false;

  /// If false, a file that is not already a store is an error.
  bool create = true;

  /// May jump either way. Not set: the system clock.
  std::function<Time()> clock{};

  /// Called first on each connection that the store opens: give a key, add SQL functions and hooks,
  /// or change settings. What it sets stands. A setting that would break a promise is refused.
  std::function<void(SQLite::Database&)> on_open{};

  /// Gets the receipt of each write that decided anything, after its commit, in commit order, one
  /// at a time and with no lock held. It may call the store. It runs on a thread that is writing,
  /// and what it throws is ignored. A crash can lose the call: see `Store::consume`.
  std::function<void(const Receipt&)> on_commit{};

  /// Prunes in small steps, as due work.
  Retention keep{};

  /// How long to wait for another process's write before failing with `Code::busy`.
  Duration busy_timeout = std::chrono::seconds(30);

  Durability durability = Durability::full;
  Limits limits{};
  Upkeep upkeep{};

  /// The name of an SQLite VFS. With "memdb" and a path that starts with `/`, the store is in
  /// memory, and lasts as long as any store of this process has that path open.
  std::string vfs{};

  /// Whether SQLite enforces the app's foreign keys. The store remembers it. It must be said, here
  /// or in `on_open`, at the first open of a file that already has some. For any other it is on.
  std::optional<bool> foreign_keys{};

  /// A handler whose SQL is still running after this long is interrupted, and its event parked.
  Duration handler_timeout = std::chrono::seconds(30);

  /// Asked often once a handler's SQL has run for a second. If it returns true, the write fails
  /// with `Code::interrupted`, and nothing is blamed. For a signal, or a Cancel button.
  std::function<bool()> stop{};

  /// Told how far a migration of the library's own tables has come, inside its transaction.
  Progress on_migrating{};

  /// Time-outs and windows that ran out while the store was closed, or the machine slept, wait this
  /// much longer, so that a backlog is read first. Only time for which the store is open counts.
  /// See `Store::caught_up`.
  Duration grace = std::chrono::minutes(1);
  /// Time that has really passed while the machine was awake, from any origin. It tells a jump of
  /// `clock` from a long wait. Not set: the system's, unless `clock` is set.
  std::function<Duration()> steady_clock{};
};

}  // namespace inorder
