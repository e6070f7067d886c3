#include "engine/whole_event.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/admit.hpp"
#include "engine/facts.hpp"
#include "engine/loop.hpp"
#include "engine/record.hpp"
#include "engine/timeline.hpp"

namespace inorder::engine {
namespace {

/// As due work, this comes before the events that the caller gave and expects first in its receipt.
/// So there these count among the changes to other events.
void admit_unasked(Engine& engine, const std::vector<Event>& events) {
  std::optional<ReceiptBuilder> callers;
  if (engine.receipt.arrivals() == 0) callers = std::exchange(engine.receipt, {});
  for (const Event& event : events) {
    admit(engine, event);
    drain(engine);
  }
  if (!callers) return;
  const Receipt ours = std::exchange(engine.receipt, std::move(*callers)).take();
  for (const Arrival& arrival : ours.events) {
    for (const Decision& each : arrival.decisions)
      engine.receipt.decided(arrival.ordinal, each.rule, each.key, {each.verdict, each.reason}, {});
  }
  ours.others.for_each([&](const Change& each) {
    engine.receipt.decided(each.ordinal, each.rule, {}, {each.verdict, each.reason}, each.was);
  });
}

/// The log is only appended to, so what the input now reads as is logged anew.
void read_input_again(Engine& engine, const Pending& pending, const storage::LogEntry& input) {
  const Result<std::vector<Event>> read = attempt([&] { return engine.rules.read_again(input); });
  if (!read && read.error().code == Code::no_memory) read.value();
  Claim mentions = stored_claim(engine, pending);
  if (!read) {
    return record(engine, input.ordinal, whole_event, mentions,
                  decide::invalid(read.error().message, &pending), &pending);
  }

  for (const Event& event : read.value()) {
    // Its text stays in the log, so `erase` must find it by the same keys.
    std::ranges::move(keys_in(engine, event), std::back_inserter(mentions.after));
  }
  note(engine, {storage::TimelineEntry::Kind::discard, input.ordinal, whole_event});
  record(engine, input.ordinal, whole_event, mentions, given_up({}, "it was read again"), &pending);
  admit_unasked(engine, read.value());
}

}  // namespace

void reconsider_whole(Engine& engine, Pending& pending) {
  const storage::LogEntry entry = engine.storage.log.at(pending.ordinal);
  if (pending.reason == Reason::conflict) {
    engine.storage.pending.remove(pending);
    engine.receipt.withdrawn(pending.ordinal, pending.verdict);
    offer(engine, entry, entry.ordinal, entry.received_at,
          {.may_be_late = true, .may_conflict = true});
  } else if (entry.type.empty() && engine.rules.read_again && !engine.rules.follows_timeline) {
    read_input_again(engine, pending, entry);
  } else {
    pending.woken = false;  // It was never an event, so there is nothing to ask a rule.
    engine.storage.pending.replace(pending);
  }
}

}  // namespace inorder::engine
