#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decide/decide.hpp"
#include "engine/engine.hpp"

namespace inorder::engine {

/// A key that `advance` has moved.
struct Move {
  std::string key;
  std::optional<StoredWatermark> before;
  StoredWatermark after;
};

/// One run of a handler.
struct Run {
  const Subject& subject;
  const decide::Case& question;
  bool timed_out = false;

  std::optional<Failure> error{};
  std::optional<std::string> wait_for{};
  Version wait_until{};  ///< The version that `wait_for` must reach. Empty: any move.
  std::optional<Duration> retry_in{};
  bool again = false;  ///< It has run before, and `replay_again` runs it now.
  bool has_run_sql = false;
  Requests requests{};
  std::vector<std::string> notices{};
  std::vector<Move> moves{};  ///< Their waiters are woken only if it succeeds.

  [[nodiscard]] bool succeeded() const { return !error && !wait_for && !retry_in; }
};

/// Runs the handler, and rolls its writes back unless it succeeds. Throws `Redo` if it ended the
/// transaction.
void run_handler(Engine& engine, Run& run);

/// A watermark test for a handler's run or, if there is none, for a batch.
std::optional<Move> advance(Engine& engine, const Run* run, std::string_view key,
                            const Version& version);

/// Wakes what waited for a move that is to stay.
void announce(Engine& engine, const Move& move);

}  // namespace inorder::engine
