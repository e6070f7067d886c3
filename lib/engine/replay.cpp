#include "engine/replay.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/handler.hpp"
#include "engine/judge.hpp"
#include "engine/loop.hpp"

namespace inorder::engine {
namespace {

/// An event that a rule has not seen and would take.
struct Unseen {
  Reading reading{};
  std::vector<JournalEntry> steps{};  ///< Of other rules.
};

std::optional<Unseen> as_unseen(Engine& engine, const Subject& subject) {
  if (!type_position(subject.rule, subject.event.type)) return std::nullopt;
  const auto bars = [&](RuleId id) { return id == subject.rule.id || id == whole_event; };
  if (std::ranges::any_of(engine.storage.pending.of_event(subject.ordinal), bars, &Pending::rule))
    return std::nullopt;
  Unseen unseen{.steps = engine.storage.journal.of_event(subject.ordinal)};
  for (const JournalEntry& step : unseen.steps) {
    if (step.verdict != Verdict::unhandled && bars(step.rule)) return std::nullopt;
  }
  unseen.reading = read_alone(engine, subject);
  return unseen.reading.taken ? std::optional(std::move(unseen)) : std::nullopt;
}

template <class Visit>
void each_unseen(Engine& engine, const BoundRule& rule, Ordinal after, Ordinal through,
                 const Visit& visit) {
  constexpr std::size_t page = 256;
  for (std::vector<Ordinal> events;
       !(events = engine.storage.log.undecided_by(rule.id, after, through, page)).empty();) {
    for (const Ordinal ordinal : events) {
      const std::optional<storage::LogEntry> entry = engine.storage.log.find(after = ordinal);
      if (!entry || entry->erased) continue;
      const Subject subject{*entry, entry->ordinal, entry->received_at, rule};
      if (std::optional<Unseen> unseen = as_unseen(engine, subject)) visit(subject, *unseen);
    }
  }
}

/// Tells whether running an event again would undo what another rule, a tombstone or the app did
/// since. It is good for one write.
class Standings {
 public:
  explicit Standings(Engine& engine) : engine_(engine), storage_(engine.storage) {}

  bool still_stands(const JournalEntry& step) {
    if (std::ranges::any_of(step.needs, [&](const auto& key) { return is_deleted(key, step); }))
      return false;
    if (step.key.empty()) return true;
    const std::optional<StoredWatermark> watermark = storage_.watermarks.find(step.key);
    if (!watermark) return last_rule_under(step.key).value_or(step.rule) == step.rule;
    if (watermark->deleted()) return watermark->holder == step.ordinal;
    return watermark->rule == step.rule && watermark->holder != 0;
  }

 private:
  bool is_deleted(const std::string& key, const JournalEntry& step) {
    if (const auto watermark = storage_.watermarks.find(key)) return watermark->deleted();
    if (const auto rule = last_rule_under(key)) return storage_.rules.at(*rule).tombstone;
    // It has expired and left no trace, perhaps as a tombstone.
    return step.reason != Reason::timeout &&
           std::ranges::any_of(engine_.rules.all(), [](const BoundRule& rule) {
             return rule.policy.tombstone && rule.policy.expire;
           });
  }

  /// For a key that has expired or was reset: who last applied an event under it.
  std::optional<RuleId> last_rule_under(const std::string& key) {
    const auto [known, is_new] = last_rules_.try_emplace(key);
    if (!is_new) return known->second;
    for (const Step number : storage_.journal.steps_under(key)) {
      const JournalEntry step = storage_.journal.at(number);
      if (step.verdict == Verdict::applied) known->second = step.rule;
    }
    return known->second;
  }

  Engine& engine_;
  storage::Storage& storage_;
  std::map<std::string, std::optional<RuleId>> last_rules_;
};

/// Runs the handler alone: the verdict and the key's watermark stay as they are.
void run_again(Engine& engine, const BoundRule& rule, const JournalEntry& step, SecondRun& second) {
  const std::optional<storage::LogEntry> entry = engine.storage.log.find(step.ordinal);
  if (!entry || entry->erased) return;
  Reading reading = read_claim(engine, rule, *entry);
  if (!reading.taken) return;
  std::string failure = reading.fault;
  if (failure.empty()) {
    if (rule.policy.wrap) reading.claim.version = step.version;
    const Subject subject{*entry, entry->ordinal, entry->received_at, rule};
    const decide::Contender event = engine.rules.contender(rule, *entry, entry->ordinal);
    const Standing fresh;
    const decide::Case question{rule.policy, reading.claim, event, fresh, engine.now};
    Run run{subject, question, step.reason == Reason::timeout};
    run.again = true;
    run_handler(engine, run);
    if (run.succeeded()) {
      for (const Move& move : run.moves) announce(engine, move);
      drain(engine);
      ++second.ran;
      return;
    }
    failure = run.error ? run.error->message : "it asked to wait";
  }
  if (second.failed++ == 0)
    second.first_failure = "event " + std::to_string(step.ordinal) + ": " + failure;
}

}  // namespace

const BoundRule& rule_named(Engine& engine, std::string_view name) {
  const BoundRule* rule = engine.rules.find(engine.storage.rules.named(name).value_or(whole_event));
  if (rule == nullptr) throw Exception(Code::not_found, "there is no rule " + in_quotes(name));
  return *rule;
}

void refuse_reruns(Engine& engine, const BoundRule& rule, Ordinal after, Ordinal through) {
  std::set<RuleId> gone;
  for (const auto& [id, stored] : engine.storage.rules.all()) {
    if (!stored.current && engine.rules.find(id) == nullptr) gone.insert(id);
  }
  if (gone.empty()) return;
  each_unseen(engine, rule, after, through, [&](const Subject& subject, const Unseen& unseen) {
    for (const JournalEntry& step : unseen.steps) {
      if (step.verdict != Verdict::applied || !gone.contains(step.rule)) continue;
      const std::string other = in_quotes(engine.storage.rules.at(step.rule).name);
      std::string message = "rule " + other + ", which has gone, has already run event ";
      message += std::to_string(subject.ordinal) + ", and " + in_quotes(rule.name);
      message += " would run it again. If that is the same rule renamed, give it was = " + other;
      message += ". If it is a new rule, replay with --rerun (in C++, Rerun::allow)";
      throw Exception(Code::bad_call, message);
    }
  });
}

std::int64_t replay(Engine& engine, const BoundRule& rule, Ordinal after, Ordinal through) {
  std::int64_t taken = 0;
  each_unseen(engine, rule, after, through, [&](const Subject& subject, Unseen& unseen) {
    for (const JournalEntry& step : unseen.steps) {
      if (step.verdict != Verdict::unhandled) continue;
      engine.storage.journal.remove(step);
      engine.receipt.withdrawn(subject.ordinal, Verdict::unhandled);
    }
    judge(engine, subject, unseen.reading, nullptr, Cause::woken);
    drain(engine);
    ++taken;
  });
  return taken;
}

void SecondRun::require_success() const {
  if (failed == 0) return;
  throw Exception(Code::failed, "the handler failed on " + std::to_string(failed) + " of " +
                                    std::to_string(ran + failed) + " events, first on " +
                                    first_failure);
}

SecondRun begin_second_run(Engine& engine, const BoundRule& rule, Time since) {
  engine.storage.actions.add({engine.now, "replay", "", 0, rule.name, "again"});
  return {since, engine.storage.journal.last()};
}

void go_on(Engine& engine, const BoundRule& rule, SecondRun& run, std::size_t limit) {
  storage::Storage& storage = engine.storage;
  std::vector<Step> steps;
  storage.journal.each_applied(run.through, rule.id, [&](const JournalEntry& step) {
    if (step.step <= run.last) steps.push_back(step.step);
    return step.step < run.last && steps.size() < limit;
  });
  run.through = steps.size() < limit ? run.last : steps.back();

  Standings standings(engine);
  std::set<Ordinal> newer_holders;
  for (const Step number : steps) {
    const std::optional<JournalEntry> step = storage.journal.find(number);
    if (!step || step->settled_at < run.since || !standings.still_stands(*step)) continue;
    run_again(engine, rule, *step, run);
    const auto watermark = step->key.empty() ? std::nullopt : storage.watermarks.find(step->key);
    if (watermark && watermark->head > run.last) newer_holders.insert(watermark->holder);
  }
  // Where the last write wins, one that came while this went on must have the last word.
  if (rule.policy.order != Order::latest && rule.policy.order != Order::highest) return;
  for (const Ordinal holder : newer_holders) {
    for (const JournalEntry& step : storage.journal.of_event(holder)) {
      if (step.rule == rule.id && step.verdict == Verdict::applied && step.step > run.last)
        run_again(engine, rule, step, run);
    }
  }
}

}  // namespace inorder::engine
