#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "db/connection.hpp"
#include "model/state.hpp"

namespace inorder::storage {

/// What a sequence remembers beside its watermark: skipped ranges, milestones and earlier runs.
class Sequences {
 public:
  explicit Sequences(db::Connection& db) : db_(db) {}

  /// Call it as each transaction begins.
  void begin() {
    if (present_ && (present_->ranges || present_->runs)) forget();
  }
  /// Call it when another connection may have written.
  void forget() { present_.reset(); }

  /// The range that holds this number, or else the first one above it.
  std::optional<SkippedRange> range_from(std::string_view key, std::int64_t number);

  /// Adds a range over numbers that have none, joined to skipped neighbours if it is skipped too.
  void add_range(std::string_view key, SkippedRange range, Time now);

  /// Takes numbers out of the ranges that hold them.
  void cut_out(std::string_view key, Numbers numbers);

  /// The events that ran late before the key had a watermark to hang its history on, last first.
  std::vector<Ordinal> ran_before_watermark(std::string_view key, std::size_t limit);

  /// Up to `limit` keys and skipped ranges above a key and number, that were made before a time.
  std::vector<std::pair<std::string, SkippedRange>> ranges_before(Time time, std::string_view key,
                                                                  std::int64_t last,
                                                                  std::size_t limit);
  void remove_range(std::string_view key, std::int64_t last);

  void add_milestone(std::string_view key, std::int64_t number, Step step);
  void remove_milestone(std::string_view key, std::int64_t number, Step step);

  /// The step of the first milestone at or above a number.
  std::optional<Step> milestone_from(std::string_view key, std::int64_t number);

  /// All 0 if nothing is known.
  Runs runs(std::string_view key);
  void set_runs(std::string_view key, const Runs& runs);
  /// False if no key has `Runs::parked_from` or `Runs::stale_since`.
  bool any_in_doubt() { return present().in_doubt; }
  std::vector<std::string> keys_in_doubt();

  void add_earlier(std::string_view key, std::int64_t number, Ordinal ordinal, std::int64_t run);
  /// Forgets the numbers of all but the last few runs.
  void trim_earlier(std::string_view key, std::int64_t last_run);
  /// The events that ended with this number in earlier runs, newest first. Some may be pruned.
  std::vector<Ordinal> earlier_with(std::string_view key, std::int64_t number);

  /// Forgets the ranges and milestones of the present run.
  void clear_run(std::string_view key);
  /// Forgets everything.
  void clear(std::string_view key);

 private:
  /// Which tables may have rows. Most stores have none, and are spared the questions.
  struct Present {
    bool ranges = false;
    bool runs = false;
    bool in_doubt = false;
  };
  Present& present();

  db::Connection& db_;
  std::optional<Present> present_;
};

}  // namespace inorder::storage
