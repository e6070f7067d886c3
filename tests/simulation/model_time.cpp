// Time in the model: due work, clocks that jump, and the grace after a store was closed or asleep.

#include <algorithm>
#include <limits>
#include <utility>

#include "model.hpp"

namespace inorder::sim {
namespace {

constexpr Seconds at_once = std::numeric_limits<Seconds>::min();

/// What one write may do because of the clock, beyond twice its own events.
constexpr std::size_t least_due_work = 1000;

}  // namespace

/// A store is closed and opened whether or not its write then commits.
void Model::open_store(const Write& write) {
  const Clocks earlier = std::exchange(clocks_, clocks_.at(write));
  second_ = write.second;
  if (write.restart && process().is_open) close_store(write.was_closed ? earlier : clocks_);
  if (process().is_open) return;
  process() = {.is_open = true, .read = clocks_};
  if (is_ours({0, -1})) second_opened_last_ = second_;
}

void Model::close_store(const Clocks& clocks) {
  if (trim_grace()) {
    count_open_time(clocks);
    save_grace();
  }
  process().is_open = false;
}

/// What ran out before `through` waits, unless an earlier grace already covers it.
void Model::begin_grace(Seconds through) {
  if (!is_ours({0, -1})) return;
  Grace& periods = grace();
  periods.erase(periods.upper_bound(through), periods.end());
  periods.emplace(through, case_->grace);
}

Model::Grace& Model::grace() {
  Process& self = process();
  if (!self.grace) {
    self.grace = is_ours({0, -1}) ? stored_grace_ : Grace{};
    self.has_stored_grace = !self.grace->empty();
    begin_grace(self.read.wall);
  }
  return *self.grace;
}

void Model::count_open_time(const Clocks& clocks) {
  Grace& periods = grace();
  const Clocks last = std::exchange(process().read, clocks);
  const Seconds wall = clocks.wall - last.wall;
  const Seconds open = case_->steady_clock ? clocks.steady - last.steady : wall;
  for (auto& [through, left] : periods) left -= std::clamp<Seconds>(open, 0, left);
  const bool slept = case_->steady_clock && 100 * wall > 101 * open + 500;
  if (slept) begin_grace(clocks.wall);
}

/// Drops the periods in which no wait ran out. True if any is left.
bool Model::trim_grace() {
  Grace kept;
  const Grace& periods = grace();
  for (const auto& [slot, standing] : verdicts_) {
    if (!ends_a_wait(standing)) continue;
    const auto period = periods.lower_bound(*deadline(standing));
    if (period != periods.end()) kept.insert(*period);
  }
  return !(grace() = kept).empty();
}

void Model::save_grace() {
  const bool any = trim_grace();
  if (any) situations_.insert("a wait in its grace");
  if (std::exchange(process().has_stored_grace, any) || any) stored_grace_ = grace();
}

Seconds Model::grace_left(Seconds deadline) const {
  const Grace& periods = processes_.at(second_ ? 1 : 0).grace.value();
  const auto period = periods.lower_bound(deadline);
  return period == periods.end() ? 0 : period->second;
}

/// `keep` believes a day of each gap between writes, or what the steady clock confirms.
void Model::count_believed_time() {
  const Clocks& own = process().read;
  const Seconds gap = clocks_.wall - now_;
  const Seconds confirmed = case_->steady_clock ? clocks_.steady - own.steady : 0;
  believed_ += std::clamp<Seconds>(gap, 0, std::max(day, confirmed));
}

void Model::follow_clock() {
  for (auto& [slot, standing] : verdicts_) {
    if (!standing.timer || !is_ours(slot)) continue;
    auto& [start, length, first_start] = *standing.timer;
    // A clock that returns from a long dip may stop a sixteenth short.
    if (first_start && 16 * (*first_start - now_) <= *first_start - start) {
      situations_.insert("a clock that comes back");
      start = std::min(now_, *std::exchange(first_start, std::nullopt));
    }
    if (now_ < start) first_start = first_start.value_or(start);
    if (now_ < start || (start < year_2020 && now_ >= year_2020)) start = now_;
  }
}

/// What began while the clock was behind an arrival moves ahead with the clock when that returns.
void Model::follow_dips() {
  std::erase_if(dips_, [&](const auto& each) {
    const auto& [from, dip] = each;
    if (16 * (from - now_) > from - dip.to) return false;
    for (auto& [slot, standing] : verdicts_) {
      if (!standing.timer) continue;
      auto& [start, length, first_start] = *standing.timer;
      if (slot.first <= dip.last && (first_start || start < dip.to)) continue;
      situations_.insert("a wait that began in a dip");
      start = std::exchange(first_start, std::nullopt).value_or(start);
      start = start < year_2020 && now_ >= year_2020 ? now_ : std::min(now_, start + from - dip.to);
    }
    return true;
  });
  if (log_.empty()) return;
  // A store may or may not remember when a forgotten event came.
  has_guessed_ |= has_clock_gone_back_ && log_.back().pruned;
  if (now_ >= log_.back().received_at) return;
  Dip& dip = dips_.try_emplace(log_.back().received_at, Dip{now_, std::ssize(log_)}).first->second;
  dip.to = std::min(dip.to, now_);
}

bool Model::ends_a_wait(const Standing& standing) {
  return standing.timer && !standing.due && standing.reason != Reason::retry;
}

std::optional<Seconds> Model::deadline(const Standing& standing) {
  if (standing.verdict == Verdict::delayed && standing.reason == Reason::future) {
    return from_unix_nanoseconds(standing.version[0]);
  }
  if (standing.timer) return standing.timer->start + standing.timer->length;
  return std::nullopt;
}

void Model::work_off(const Test& test) {
  for (std::size_t budget = least_due_work + 2 * arrivals_;;) {
    std::optional<std::pair<Seconds, Slot>> first;
    for (const auto& [slot, standing] : verdicts_) {
      const std::optional<Seconds> when = standing.due ? at_once : deadline(standing);
      if (!when || *when > now_ || (first && *when >= first->first)) continue;
      if (is_ours(slot) && test(slot, standing)) first = {*when, slot};
    }
    if (!first) return;
    const auto [when, slot] = *first;
    if (when != at_once && budget-- == 0) {
      more_due_ = true;
      return;
    }
    wake(slot, when == at_once ? Cause::woken : Cause::expired);
    drain();
  }
}

void Model::run_due() {
  work_off([](Slot, const Standing& standing) { return !ends_a_wait(standing); });
}

void Model::end_waits() {
  if (std::exchange(more_due_, false)) run_due();
  if (holds_) return;
  work_off([&](Slot, const Standing& standing) {
    return ends_a_wait(standing) && grace_left(*deadline(standing)) == 0;
  });
}

void Model::close_windows() {
  for (const Slot& slot : pending([&](Slot each, const Standing&) { return is_ours(each); })) {
    if (verdicts_.at(slot).reason != Reason::window) continue;
    wake(slot, Cause::expired);
    drain();
  }
}

std::optional<Seconds> Model::next_deadline() const {
  std::optional<Seconds> next;
  for (const auto& [slot, standing] : verdicts_) {
    std::optional<Seconds> when = deadline(standing);
    if (!when || !is_ours(slot) || (ends_a_wait(standing) && holds_)) continue;
    if (const Seconds left = ends_a_wait(standing) ? grace_left(*when) : 0; left != 0) {
      when = std::max(*when, now_ + left);
    }
    next = std::min(next.value_or(*when), *when);
  }
  return next;
}

}  // namespace inorder::sim
