#include "engine/prune.hpp"

#include <algorithm>

#include "model/time.hpp"

namespace inorder::engine {
namespace {

constexpr std::size_t least_step = 1000;

/// Nothing is before this, so it stands for "keep for ever".
Time cutoff(Time now, const std::optional<Duration>& age) {
  return age ? earlier_by(now, *age) : Time::min();
}

class Pruner {
 public:
  Pruner(tables::Tables& tables, const Retention& ages, Time now)
      : tables_(tables),
        now_(now),
        events_before_(cutoff(now, ages.events)),
        ids_before_(cutoff(now, ages.ids)),
        read_through_(tables.positions.slowest_reader().value_or(INT64_MAX)) {}

  /// True once it has come to events that are too young.
  bool prune_events(std::size_t limit, PruneRound& round) {
    const std::vector<tables::Received> events = tables_.log.arrivals(round.cursor, limit);
    for (tables::Received event : events) {
      event.at = dated(event);
      // One dated ahead of the clock says nothing about those behind it.
      if (event.ordinal == tables_.log.last() || (event.at >= events_before_ && event.at <= now_))
        return true;
      round.cursor = event.ordinal;
      if (event.at < events_before_) prune(event, round.pruned);
    }
    return events.size() < limit;
  }

  /// True if that was all.
  bool prune_the_rest(std::size_t limit, Pruned& pruned) {
    const tables::PrunedIds::Forgotten ids = tables_.pruned_ids.forget(ids_before_, limit);
    pruned.ids += ids.count;
    forget_through(ids.through);
    const std::int64_t advances =
        tables_.steps.remove_advances(events_before_, tables_.state.marks_through, limit);
    const std::int64_t actions = tables_.actions.remove(events_before_, limit);
    return std::cmp_less(std::max({ids.count, advances, actions}), limit);
  }

  /// A span below its key's watermark only tells a late number from a repeated one.
  void prune_spans() {
    std::string key;
    std::int64_t last = INT64_MIN;
    for (bool more = true; more;) {
      const auto spans = tables_.sequences.spans_before(events_before_, key, last, least_step);
      for (const auto& [its_key, span] : spans) {
        const std::optional<Mark> mark = tables_.marks.find(key = its_key);
        last = span.last;
        if (span.kind != Span::Kind::before_first && mark &&
            (mark->deleted() || last < mark->version.front()) &&
            !tables_.held.has_number(key, span.first, last)) {
          tables_.sequences.remove_span(key, last);
        }
      }
      more = spans.size() == least_step;
    }
  }

 private:
  /// An event that came before the clock was set is as old as the first one after that.
  Time dated(const tables::Received& event) {
    if (event.at >= clock_is_set_from || now_ < clock_is_set_from) return event.at;
    if (event.ordinal > next_dated_.ordinal) {
      next_dated_ = tables_.log.first_with_set_clock(event.ordinal)
                        .value_or(tables::Received{INT64_MAX, now_});
    }
    return next_dated_.at;
  }

  bool is_needed(const Settled& step) {
    if (step.settled_at >= events_before_) return true;
    if (step.verdict == Verdict::applied && step.step > read_through_) return true;
    if (!step.effect) return false;
    const std::optional<Mark> mark = tables_.marks.find(step.key);
    return mark && (mark->holder == step.ordinal || mark->head == step.step);
  }

  /// Removing a step cuts its key's history, so a number that stays behind it needs a milestone.
  void bridge(const Settled& removed) {
    std::optional<Settled> step = tables_.steps.find(removed.previous);
    while (step && step->effect == Effect::history) step = tables_.steps.find(step->previous);
    if (step && step->effect == Effect::sequence) {
      tables_.sequences.add_milestone(step->key, step->version.front(), step->step);
    }
  }

  void prune(const tables::Received& event, Pruned& pruned) {
    const std::vector<Settled> steps = tables_.steps.of_event(event.ordinal);
    if (std::ranges::any_of(steps, [&](const Settled& step) { return is_needed(step); }) ||
        !tables_.held.of_event(event.ordinal).empty()) {
      return;
    }
    // Recent ids are rebuilt from the very rows that are about to go. Watermarks need only the
    // steps that are kept.
    if (event.ordinal > tables_.state.ids_through) tables_.ids.flush();

    for (const Settled& step : steps) {
      if (step.effect == Effect::sequence) {
        tables_.sequences.remove_milestone(step.key, step.version.front(), step.step);
      }
      if (step.effect == Effect::sequence || step.effect == Effect::history) bridge(step);
      tables_.mentions.remove(step);
      tables_.steps.remove(step.step);
    }
    const tables::LogEntry entry = tables_.log.at(event.ordinal);
    if (entry.fingerprint && (entry.erased || event.at >= ids_before_)) {
      tables_.pruned_ids.add(
          event, {entry.id, *entry.fingerprint,
                  entry.erased ? std::nullopt : std::optional(tables_.ids.digest(entry))});
    } else if (entry.fingerprint) {
      ++pruned.ids;
      forget_through(event.ordinal);
    }
    tables_.log.remove(event.ordinal);
    ++tables_.state.pruned;
    ++pruned.events;
  }

  void forget_through(Ordinal ordinal) {
    tables_.state.forgotten_through = std::max(tables_.state.forgotten_through, ordinal);
  }

  tables::Tables& tables_;
  Time now_;
  Time events_before_;
  Time ids_before_;
  Step read_through_;
  tables::Received next_dated_;
};

}  // namespace

void prune_step(tables::Tables& tables, const Retention& ages, Time now, std::size_t limit,
                PruneRound& round) {
  Pruner pruner(tables, ages, now);
  const bool events_done = !ages.events || pruner.prune_events(limit, round);
  round.done = pruner.prune_the_rest(limit, round.pruned) && events_done;
  if (round.done && ages.events) pruner.prune_spans();
  tables.state.save();
}

std::optional<Time> next_keep(const tables::Tables& tables, const Retention& keep, Time now) {
  if (!keep.events && !keep.ids) return std::nullopt;
  const tables::State& state = tables.state;
  if (state.prune_cursor != 0 || state.pruned_at > now) return now;
  const Duration shortest =
      std::min(keep.events.value_or(Duration::max()), keep.ids.value_or(Duration::max()));
  return later_by(state.pruned_at,
                  std::clamp<Duration>(shortest / 8, Duration(1), std::chrono::hours(1)));
}

void keep_up(tables::Tables& tables, const Retention& keep, Time now, std::size_t new_events) {
  if (const std::optional<Time> due = next_keep(tables, keep, now); !due || due > now) return;
  PruneRound round{tables.state.prune_cursor};
  prune_step(tables, keep, now, least_step + 2 * new_events, round);
  tables.state.prune_cursor = round.done ? 0 : round.cursor;
  if (round.done) tables.state.pruned_at = now;
  tables.state.save();
}

}  // namespace inorder::engine
