#include "check/run.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace inorder::checking {

Run::Run(std::function<Rules()> make_rules, const Options& app, const std::string& vfs, Time now)
    : make_rules_(std::move(make_rules)), now_(now) {
  options_.migrations = app.migrations;
  options_.on_open = app.on_open;
  options_.limits = app.limits;
  options_.backup_before_migrating = false;
  options_.clock = [this] { return now_; };
  options_.vfs = vfs;
  start();
}

void Run::start() {
  // The file lasts only while a store has it open, so the new one opens before the old one closes.
  store_ = Store::open("/" + options_.vfs, make_rules_(), options_).value();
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
