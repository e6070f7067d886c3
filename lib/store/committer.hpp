#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "db/wal.hpp"
#include "engine/engine.hpp"
#include "store/listener.hpp"
#include "store/turns.hpp"

namespace inorder::store {

/// The one connection on which a store writes. Any thread may call it.
class Committer {
 public:
  using Body = std::function<void(engine::Engine&)>;

  /// `options` must outlive it.
  Committer(const std::filesystem::path& file, const Rules& rules, const Options& options);
  ~Committer();

  /// Begins, runs what is due, calls `body`, and commits.
  Receipt write(const Body& body);

  std::optional<Time> next_deadline();

  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  Receipt commit(const Body& body, engine::FatalRuns& fatal_runs);

  /// Clears erased text from the WAL and from our copies. False if a reader prevents it.
  bool scrub();

  const Options& options_;
  std::unique_ptr<db::Connection> db_;
  std::string file_;
  tables::Tables tables_;
  db::Wal wal_;
  engine::Rulebook rules_;
  Turns turns_;
  Courtesy courtesy_;
  Listener listener_;
  bool has_written_ = false;
  bool put_wal_off_ = false;
  Time scrub_failed_at_ = Time::min();
};

}  // namespace inorder::store
