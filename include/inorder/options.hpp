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

  /// The size of WAL at which it is copied into the file: sooner, if an eighth as many are new.
  int checkpoint_pages = 10'000;
};

struct Options {
  /// The app's own schema: each step runs once, in order, in a transaction of its own. A step may
  /// hold many statements. Only ever append to this list. An empty list checks nothing.
  std::vector<std::string> migrations{};

  /// Before migrating a file that holds anything, copy it to `FILE.before-N-M.bak`. Erasing an
  /// event removes such copies, since they hold its text: rename one that must be kept.
  bool backup_before_migrating = true;

  /// If false, a file that is not already a store is an error.
  bool create = true;

  /// May jump either way. Not set: the system clock.
  std::function<Time()> clock{};

  /// Called first on each connection that the store opens: add SQL functions, or give a key.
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
};

}  // namespace inorder
