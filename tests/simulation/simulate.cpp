#include "simulate.hpp"

#include <algorithm>
#include <future>
#include <set>

#include "checks.hpp"
#include "generate.hpp"
#include "model.hpp"

namespace inorder::sim {
namespace {

void verify(Store& store) {
  const auto faults = store.read([](Reader& reader) { return reader.verify(); }).value();
  if (!faults.empty()) throw Fault("verify says: " + faults.front());
}

/// A pruned event cannot be erased, so its id is then treated differently.
bool erases(const Case& run) { return std::ranges::any_of(run.rules, &RuleSpec::erase); }

class Simulation {
 public:
  Simulation(const Case& run, Medium medium) : case_(run), subject_(run, medium), model_(run) {}

  void write(const Write& write) {
    const Outcome outcome = subject_.write(write);
    const State before = std::exchange(seen_, subject_.state());
    check_promises({case_, write, before, seen_, outcome.receipt});
    if (write.throws) return;

    const std::vector<Answer> answers = model_.write(write);
    check_pruning_ran_nothing(write);
    if (case_.keep != 0) follow_pruning(before, write.at - case_.keep);
    compare_states();
    if (!model_.has_guessed()) compare(answers, outcome.answers);
    check_next_deadline(write);
    if (write.prune == 0) return;

    subject_.store(write.second).prune({.events = std::chrono::seconds(write.prune)}).value();
    follow_pruning(std::exchange(seen_, subject_.state()), write.at - write.prune);
    compare_states();
  }

  State finish() {
    verify(subject_.store(false));
    return seen_;
  }

 private:
  void compare_states() const {
    if (model_.has_guessed()) return;
    State expected = model_.state();
    std::erase_if(expected.gaps, [&](const GapNumber& gap) {
      return model_.may_forget(std::get<0>(gap), std::get<1>(gap)) && !seen_.gaps.contains(gap);
    });
    compare(expected, seen_);
  }

  /// The store chooses what to remove, and the model says whether it may.
  void follow_pruning(const State& before, Seconds limit) {
    if (model_.has_guessed()) return;
    if (!std::exchange(has_pruned_, true) && !erases(case_)) unpruned_ = model_;
    std::vector<Ordinal> removed;
    for (const auto& [ordinal, row] : before.log) {
      if (seen_.log.contains(ordinal)) continue;
      if (!model_.may_prune(ordinal, limit)) {
        throw Fault("pruning removed event " + std::to_string(ordinal) + ", which it must keep");
      }
      removed.push_back(ordinal);
    }
    model_.prune(removed);
  }

  /// Follows a model that was never pruned, until an operator acts on what pruning may have
  /// changed, or a handler is left out: one that did not run can let another run.
  void check_pruning_ran_nothing(const Write& write) {
    const auto sees_pruning = [&](const Call& call) {
      return call.what == Do::reset || call.what == Do::replay || call.what == Do::erase ||
             (call.what == Do::retry && model_.has_guessed());
    };
    if (std::ranges::any_of(write.calls, sees_pruning)) unpruned_.reset();
    if (!unpruned_) return;
    unpruned_->write(write);
    const std::vector<Slot> would_run = unpruned_->state().applied;
    const auto has_run = [&](Slot slot) {
      return std::ranges::count(seen_.handled, slot, &HandlerRow::slot) > 0;
    };
    if (!std::ranges::all_of(would_run, has_run)) return unpruned_.reset();
    for (const HandlerRow& row : seen_.handled) {
      if (std::ranges::count(would_run, row.slot) == 0) {
        throw Fault("after pruning, a handler ran that would not have: event " + show(row.slot));
      }
    }
  }

  void check_next_deadline(const Write& write) {
    if (case_.keep != 0) return;  // Its next round is a deadline too.
    std::optional<Time> earliest;
    for (const auto& [slot, row] : seen_.verdicts) {
      if (!row.until || !has_rule(write.second, case_.rules.at(slot.second))) continue;
      const Time until{Duration(unix_nanoseconds(*row.until))};
      earliest = std::min(earliest.value_or(until), until);
    }
    if (subject_.store(write.second).next_deadline().value() != earliest) {
      throw Fault("next_deadline is not the earliest deadline of this store's rules");
    }
  }

  const Case& case_;
  Subject subject_;
  Model model_;
  std::optional<Model> unpruned_;
  bool has_pruned_ = false;
  State seen_;
};

}  // namespace

State simulate(const Case& run, Medium medium) {
  Simulation simulation(run, medium);
  for (std::size_t index = 0; index < run.writes.size(); ++index) {
    try {
      simulation.write(run.writes[index]);
    } catch (const std::exception& error) {
      throw Fault("write " + std::to_string(index + 1) + ": " + error.what());
    }
  }
  return simulation.finish();
}

void race(const Case& calm, Medium medium) {
  Subject in_order(calm, medium);
  for (const Write& write : calm.writes) in_order.write(write);

  const Case mixed = shuffled(calm, calm.writes.size());
  Subject raced(mixed, medium);
  const auto feed = [&](bool second) {
    for (std::size_t index = second ? 1 : 0; index < mixed.writes.size(); index += 2) {
      raced.write({.second = second, .restart = index == 9, .calls = mixed.writes[index].calls});
    }
  };
  std::future<void> other = std::async(std::launch::async, feed, true);
  feed(false);
  other.get();

  const State end = raced.state();
  check_same_holders(calm, in_order.state(), end);
  if (end.log.size() != in_order.state().log.size()) throw Fault("promise 6: the logs differ");
  if (end.handled.size() != std::set(end.applied.begin(), end.applied.end()).size()) {
    throw Fault("promise 6: a handler committed twice, or its write was lost");
  }
  verify(raced.store(false));
}

std::optional<std::string> fault_in(const Case& run, const Trial& trial) {
  try {
    trial(run);
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace inorder::sim
