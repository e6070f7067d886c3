#pragma once

#include <optional>
#include <vector>

#include "inorder/options.hpp"
#include "storage/storage.hpp"

namespace inorder::engine {

Time read_clock(const Options& options);

/// What a process knows of the passing of time: how far the clock can be believed, and which
/// deadlines ran out while nobody could act on them. A write works on a copy, which is kept if it
/// commits.
class Timekeeper {
 public:
  /// One that is never read, and gives no grace.
  Timekeeper() = default;
  /// The store opens now. With no rules, it has no waits to end.
  Timekeeper(const Options& options, bool has_rules);

  /// Reads the clocks, and counts the time since the last reading against the grace.
  Time read(storage::Storage& storage);
  /// Records a gap before that reading which `keep` should not believe.
  void record_jump(storage::Storage& storage) const;
  /// Notes it if that reading is before the last arrival. Returns the dips that it has ended.
  std::vector<storage::ClockDip> follow_dips(storage::Storage& storage) const;

  /// Deadlines above `after` and up to `through` are in their grace.
  struct Graced {
    Time after = Time::max();
    Time through = Time::max();
  };
  [[nodiscard]] Graced graced() const;
  /// When the grace of such a deadline ends.
  [[nodiscard]] Time grace_end(Time deadline) const;
  void end_grace();
  [[nodiscard]] bool may_have_grace() const {
    return has_rules_ && (!has_loaded_grace_ || !grace_.empty());
  }
  /// Drops the periods that cover no deadline any more. True if any is left.
  bool trim_grace(storage::Storage& storage);
  void save_grace(storage::Storage& storage);

 private:
  struct Reading {
    Time wall{};
    std::optional<Duration> steady{};
  };

  [[nodiscard]] Reading read_clocks() const;
  void load_grace(storage::Storage& storage);
  void begin_grace(Time through);

  const Options* options_ = nullptr;
  Reading last_;
  std::optional<Reading> previous_;  ///< Of the write before `last_`, if there was one.
  bool has_rules_ = false;
  bool has_read_ = false;
  bool has_loaded_grace_ = false;
  bool has_stored_grace_ = false;
  std::vector<storage::GracePeriod> grace_;
};

}  // namespace inorder::engine
