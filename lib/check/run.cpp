#include "check/run.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace inorder::checking {
namespace {

/// Nothing that prunes, listens or touches a disk is passed on.
Options options_like(const Options& app, const MemoryFile& file, const Time& clock) {
  return {.migrations = app.migrations,
          .backup_before_migrating = false,
          .clock = [&clock] { return clock; },
          .on_open = app.on_open,
          .limits = app.limits,
          .vfs = file.vfs()};
}

}  // namespace

void Run::prepare(const Options& app, MemoryFile& file, Time now) {
  Store::open(file.path(), {}, options_like(app, file, now)).value();
  file.keep();
}

Run::Run(std::function<Rules()> make_rules, const Options& app, MemoryFile& file, Time now)
    : make_rules_(std::move(make_rules)),
      file_(file),
      now_(now),
      options_(options_like(app, file, now_)) {
  file.restore();
  start();
}

void Run::start() {
  store_.reset();
  store_ = Store::open(file_.path(), make_rules_(), options_).value();
}

void Run::write(const std::function<void(Batch&)>& body) { store_->write(body).value(); }

void Run::play(const Sample& sample, const Plan& plan) {
  constexpr std::ptrdiff_t batch_size = 1000;
  for (auto from = plan.begin(); from != plan.end();) {
    if (from->restart) start();
    const auto most = from + std::min(batch_size, plan.end() - from);
    const auto to = std::ranges::find_if(from + 1, most, &Turn::restart);
    write([&](Batch& batch) {
      for (auto turn = from; turn != to; ++turn) {
        const Admission admission = batch.ingest(sample[turn->position]);
        if (!admission.duplicate) positions_[admission.ordinal] = sample.original(turn->position);
      }
    });
    from = to;
  }
  pass_deadlines();
}

void Run::pass_deadlines() {
  // A handler may ask to run later for ever. So once ticks have long settled nothing, the clock
  // takes ever longer strides, which still reach any time-out, and then it stops.
  constexpr int patience = 32;
  constexpr int strides = 26;
  constexpr Time end_of_time = std::chrono::sys_days(std::chrono::year(2250) / 1 / 1);
  for (int idle = 0; idle < patience + strides && now_ < end_of_time;) {
    const std::optional<Time> deadline = store_->next_deadline().value();
    if (!deadline || *deadline >= end_of_time) return;
    const std::chrono::seconds stride(idle < patience ? 0 : 1 << (idle - patience));
    now_ = std::max<Time>(*deadline, now_ + stride);
    const Counts changes = store_->tick().value().others.counts();
    const auto settled = changes[Verdict::applied] + changes[Verdict::stale] +
                         changes[Verdict::parked] + changes[Verdict::discarded];
    idle = settled > 0 ? 0 : idle + 1;
  }
}

std::optional<std::size_t> Run::position_of(Ordinal ordinal) const {
  const auto found = positions_.find(ordinal);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace inorder::checking
