#pragma once

// The way of an event, a file for each part:
//
//   admit    is it new? Then it is logged.
//   loop     offers it to each rule, and works off all that is due or woken.
//   facts    reads its claim, and loads what the store knows. `decide::rule_on` then rules.
//   handler  runs the handler in a savepoint.
//   record   stores the verdict, and moves the watermark.
//   wake     queues what waited for that key.
//
// `sequence`, `gaps` and `restart` are the parts of those steps that only sequences need.
//
// Between two calls on a batch, and so at every commit, these hold:
//
//  1. An event has one verdict for each rule that took it, or else one as a whole. It is pending or
//  in the
//     journal, and never both. An applied one is final.
//  2. The queue is empty. Every pending verdict is either the one that deciding again would give,
//     or has a deadline, or is marked as woken for a process that has its rule.
//  3. A watermark moves only with a step, in the same transaction, and only upwards. The
//     exceptions are a tombstone, which ends it, and `reset` or a restart, which forget it.
//  4. Operator actions change pending verdicts and mark them woken. Only the loop decides.
//  5. Loading facts never writes, and recording a verdict queues all that follows from it.

#include <cstdint>
#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include <map>
#include "engine/context.hpp"
#include "engine/fatal_runs.hpp"
#include "engine/receipt_builder.hpp"
#include "engine/rulebook.hpp"
#include "engine/write_state.hpp"
#include "inorder/options.hpp"
#include "storage/storage.hpp"

namespace inorder::engine {

/// Why a pending verdict is looked at.
enum class Cause : std::uint8_t {
  woken,
  key_set,   ///< The prerequisite that it is listed under was set.
  expired,   ///< Its deadline has come.
  released,  ///< Its window is over, or a time-out has passed the gap before it.
};

/// One arrival may queue a million of these.
struct Work {
  Ordinal ordinal;
  std::int32_t rule;
  Reason reason;  ///< If its verdict has another by its turn, it was dealt with meanwhile.
  Cause cause;
};

/// A number of a sequence that has come again with other content.
struct RepeatedNumber {
  std::string key;
  Ordinal ordinal;
  Numbers numbers;
  const Policy* policy;
};

struct Run;

/// One try at one write.
struct Engine {
  storage::Storage& storage;
  Rulebook& rules;
  const Options& options;
  FatalRuns& fatal_runs;
  Time now;
  WriteState write;

  ReceiptBuilder receipt{};
  std::deque<Work> queue{};
  /// Some of the small events that began to wait in this write, so that they need not be read back.
  std::map<Ordinal, Logged> waiting_events{};
  std::vector<std::string> sequences_to_follow{};  ///< In which numbers were given up.
  std::vector<RepeatedNumber> repeated_numbers{};  ///< Each may show a restart.
  // What tombstones erase once the queue is empty: keys that they have just deleted, and events
  // that have come under such a key since.
  std::vector<std::string> erased_keys{};
  std::vector<Ordinal> under_erased_keys{};
  std::uint64_t runs = 0;
  Run* run = nullptr;           ///< The handler that is running.
  std::exception_ptr broken{};  ///< What left the work half done. It can no longer commit.

  detail::Context context{storage, this};

  /// Does some of the engine's work for the app, which may catch what this throws and go on.
  template <class F>
  auto guarded(const F& work) {
    require_whole();
    try {
      return work();
    } catch (...) {
      broken = std::current_exception();
      throw;
    }
  }

  /// Throws if the transaction can no longer commit.
  void require_whole() {
    if (broken) std::rethrow_exception(broken);
    storage.db.rethrow_fault();
    if (!storage.is_whole()) {
      throw Exception(Code::sql, "the app's SQL rolled back the store's own writes");
    }
  }
};

/// An event in the log, and one of its rules.
struct Subject {
  const Event& event;
  Ordinal ordinal;
  Time received_at;
  const BoundRule& rule;
};

}  // namespace inorder::engine
