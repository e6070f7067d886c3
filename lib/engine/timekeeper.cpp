#include "engine/timekeeper.hpp"

#include <algorithm>

#include "model/time.hpp"
#include "os/clock.hpp"

namespace inorder::engine {
namespace {

using storage::GracePeriod;

/// The two clocks may drift apart by this, and by a hundredth, without a sleep or a jump.
constexpr Duration drift = std::chrono::seconds(5);
constexpr Duration longest_believed_gap = std::chrono::hours(24);
/// The time of the last write is stored only this exactly, which spares most commits a page.
constexpr Duration stored_clock_step = std::chrono::minutes(10);

Duration between(Time from, Time to) {
  return Duration(distance(nanoseconds(to), nanoseconds(from)));
}

bool outruns(Duration wall, Duration steady) { return wall > steady + steady / 100 + drift; }

Time end_of(const storage::ClockDip& dip) {
  return earlier_by(dip.from, between(dip.to, dip.from) / storage::dip_parts);
}

}  // namespace

Time read_clock(const Options& options) {
  return options.clock ? options.clock() : Time(std::chrono::system_clock::now());
}

Timekeeper::Timekeeper(const Options& options, bool has_rules)
    : options_(&options), last_(read_clocks()), has_rules_(has_rules) {}

Timekeeper::Reading Timekeeper::read_clocks() const {
  Reading reading{read_clock(*options_)};
  if (options_->steady_clock) {
    reading.steady = options_->steady_clock();
  } else if (!options_->clock) {
    reading.steady = os::time_awake();
  }
  return reading;
}

void Timekeeper::begin_grace(Time through) {
  if (!has_rules_) return;
  // Periods from a clock that was ahead say nothing of these deadlines.
  std::erase_if(grace_, [&](const GracePeriod& period) { return period.through > through; });
  if (grace_.empty() || grace_.back().through < through)
    grace_.push_back({through, options_->grace});
}

void Timekeeper::load_grace(storage::Storage& storage) {
  if (!has_rules_ || std::exchange(has_loaded_grace_, true)) return;
  grace_ = storage.clock.grace();
  has_stored_grace_ = !grace_.empty();
  begin_grace(last_.wall);
}

Time Timekeeper::read(storage::Storage& storage) {
  const Reading now = read_clocks();
  load_grace(storage);
  if (std::exchange(has_read_, true)) previous_ = last_;
  const Duration wall = between(last_.wall, now.wall);
  const Duration open = now.steady && last_.steady ? *now.steady - *last_.steady : wall;
  for (GracePeriod& period : grace_) {
    period.remaining -= std::clamp(open, Duration::zero(), period.remaining);
  }
  if (now.steady && outruns(wall, open)) begin_grace(now.wall);  // The machine slept.
  last_ = now;
  return now.wall;
}

void Timekeeper::record_jump(storage::Storage& storage) const {
  const Time stored{Duration(storage.state.clock_seen)};
  // 0 stands for no write yet, and a clock that was never set may read just that.
  const std::int64_t seen = last_.wall == Time() ? -1 : nanoseconds(last_.wall);
  if (stored == Time()) {
    storage.state.clock_seen = seen;
    return;
  }
  if (const Duration moved = between(stored, last_.wall);
      moved > -stored_clock_step && moved < stored_clock_step) {
    return;
  }
  storage.state.clock_seen = seen;
  // Another process may have written since, on a clock that was behind our last reading.
  const bool spans_gap = previous_ && between(stored, previous_->wall) < stored_clock_step;
  const bool was_ours = spans_gap && previous_->wall >= stored;
  const Duration gap = between(was_ours ? previous_->wall : stored, last_.wall);
  const bool is_confirmed =
      spans_gap && previous_->steady && last_.steady && gap > Duration::zero() &&
      !outruns(between(previous_->wall, last_.wall), *last_.steady - *previous_->steady);
  const Duration doubted = gap - std::clamp(gap, Duration::zero(), longest_believed_gap);
  if (is_confirmed || doubted == Duration::zero()) return;
  storage.clock.add(storage::ClockJump{storage.log.last(), storage.journal.last(), doubted});
}

std::vector<storage::ClockDip> Timekeeper::follow_dips(storage::Storage& storage) const {
  const Time now = last_.wall;
  std::int64_t& ends_at = storage.state.dip_ends_at;
  const bool is_behind = now < storage.log.last_arrival();
  if (!is_behind && (ends_at == 0 || nanoseconds(now) < ends_at)) return {};
  std::vector<storage::ClockDip> ended = storage.clock.dips();
  std::erase_if(ended, [&](const storage::ClockDip& dip) { return now < end_of(dip); });
  for (const storage::ClockDip& dip : ended) storage.clock.remove(dip);
  if (is_behind)
    storage.clock.add(storage::ClockDip{storage.log.last_arrival(), now, storage.log.last()});
  ends_at = 0;
  for (const storage::ClockDip& dip : storage.clock.dips()) {
    if (ends_at == 0 || nanoseconds(end_of(dip)) < ends_at) ends_at = nanoseconds(end_of(dip));
  }
  return ended;
}

Timekeeper::Graced Timekeeper::graced() const {
  // Older periods end sooner, so those that go on are the last ones.
  const auto first = std::ranges::find_if(
      grace_, [](const GracePeriod& period) { return period.remaining > Duration::zero(); });
  if (first == grace_.end()) return {};
  return {first == grace_.begin() ? Time::min() : std::prev(first)->through, grace_.back().through};
}

Time Timekeeper::grace_end(Time deadline) const {
  return later_by(last_.wall,
                  std::ranges::lower_bound(grace_, deadline, {}, &GracePeriod::through)->remaining);
}

void Timekeeper::end_grace() {
  for (GracePeriod& period : grace_) period.remaining = Duration::zero();
}

bool Timekeeper::trim_grace(storage::Storage& storage) {
  load_grace(storage);
  Time after = Time::min();
  std::erase_if(grace_, [&](const GracePeriod& period) {
    const Time from = std::exchange(after, period.through);
    return std::ranges::none_of(storage.rules.all(), [&](const auto& rule) {
      const auto first = storage.deadlines.first_wait_end(rule.first, from);
      return first && first->at <= period.through;
    });
  });
  return !grace_.empty();
}

void Timekeeper::save_grace(storage::Storage& storage) {
  const bool any = trim_grace(storage);
  if (std::exchange(has_stored_grace_, any) || any) storage.clock.replace_grace(grace_);
}

}  // namespace inorder::engine
