#pragma once

#include <span>
#include <vector>

#include "db/connection.hpp"
#include "inorder/report.hpp"

namespace inorder::storage {

/// The time-outs and windows whose deadlines are up to `through`, and above the period before.
struct GracePeriod {
  Time through{};
  Duration remaining{};

  friend bool operator==(const GracePeriod&, const GracePeriod&) = default;
};

/// A gap between two writes that is not believed in full.
struct ClockJump {
  Ordinal ordinal = 0;  ///< The last event before it.
  Step step = 0;        ///< The last step before it.
  Duration doubted{};   ///< Negative if the clock went back.
};

/// A clock that returns from a long dip may stop short of where it was, by one part in this many.
inline constexpr std::int64_t dip_parts = 16;

/// The clock has gone back to before the last arrival.
struct ClockDip {
  Time from{};
  Time to{};
  Ordinal ordinal = 0;  ///< The last event before it.
};

/// `inorder_grace`, `inorder_clock_jumps` and `inorder_clock_dips`, each listed earliest first.
class ClockRecords {
 public:
  explicit ClockRecords(db::Connection& db) : db_(db) {}

  std::vector<GracePeriod> grace();
  void replace_grace(std::span<const GracePeriod> periods);

  std::vector<ClockJump> jumps();
  void add(const ClockJump& jump);

  std::vector<ClockDip> dips();
  /// A dip from the same time only gets deeper.
  void add(const ClockDip& dip);
  void remove(const ClockDip& dip);

  /// Takes the jumps and dips of another store in place of these.
  void copy_from(ClockRecords& other);

 private:
  db::Connection& db_;
};

}  // namespace inorder::storage
