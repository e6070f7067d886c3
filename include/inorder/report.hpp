#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "inorder/event.hpp"
#include "inorder/key.hpp"
#include "inorder/options.hpp"
#include "inorder/verdict.hpp"

namespace inorder {

/// A verdict's place in the order in which verdicts were settled. It only grows.
using Step = std::int64_t;

struct Watermark {
  Version version{};   ///< Empty for a key with no order.
  Ordinal holder = 0;  ///< 0 if a batch set it with `advance`.
  bool deleted = false;
};

/// Numbers of a sequence that are missing or were passed over.
struct Gap {
  std::string key{};
  std::int64_t first = 0;
  std::int64_t last = 0;
  bool skipped = false;
};

/// An event whose handler committed.
struct Applied {
  Step step = 0;
  std::string rule{};
  Reason reason = Reason::none;
  std::string key{};
  Time applied_at{};
  Logged event{};
};

/// Applied events in the order applied, and the step to read on from.
struct Page {
  std::vector<Applied> events{};
  Step next = 0;
};

/// All that the store knows of one verdict.
struct Record : Decision {
  Ordinal ordinal = 0;
  std::string type{};
  std::string id{};
  Time received_at{};
  Version version{};
  bool version_is_time = false;       ///< The first term is Unix nanoseconds.
  std::optional<Time> deferred_at{};  ///< When it was first put off.
  std::optional<Time> settled_at{};   ///< Not set while it is pending.
  std::optional<Time> deadline{};     ///< When a pending one is next looked at.
  bool due = false;                   ///< It was woken, and waits for a process with its rule.
  std::int64_t attempts = 0;          ///< How often its handler has failed.
  std::optional<std::int64_t> range_from{};  ///< With `through`: it covers this to `version`.
  Version waits_until{};  ///< The version that its handler asked `waits_for` to reach, if any.
};

/// An operator action that was taken.
struct Action {
  Time at{};
  std::string name{};  ///< retry, discard, skip, reset, replay, erase or prune.
  std::string key{};
  Ordinal ordinal = 0;
  std::string rule{};
  std::string detail{};
};

/// Where following a wait leads.
enum class WaitEnd : std::uint8_t {
  missing,   ///< No event has come that sets `Wait::key`.
  gap,       ///< The sequence `Wait::key` lacks the numbers in `Wait::gap`.
  blocked,   ///< The last event of the chain would set it, but is delayed, parked or due.
  cycle,     ///< The last event of the chain needs `Wait::key`, which an earlier one would set.
  too_long,  ///< The chain goes on past the links that were followed: up to a million.
};

/// The chain from a waiting event to what it lacks: each link needs the key of the next.
struct Wait {
  std::vector<Record> chain{};  ///< Of a long chain, the first and the last ten links.
  std::int64_t length = 0;
  WaitEnd end = WaitEnd::missing;
  std::string key{};
  std::optional<Gap> gap{};
};

/// A sequence whose sender seems to count from the start again.
struct Restart {
  std::string key{};
  Ordinal from = 0;  ///< The first event of the new run, as `Batch::reset` takes it.
  /// True: the first two numbers came again with other content, and the new run is parked. False:
  /// a snapshot was stale, and so was every event since.
  bool parked = true;
};

/// What happened to one key or one event.
struct Explanation {
  std::optional<Logged> event{};         ///< For an ordinal.
  std::optional<Watermark> watermark{};  ///< For a key that is set.
  std::vector<Record> verdicts{};        ///< The newest settled ones, then the oldest pending.
  std::int64_t verdict_count = 0;        ///< How many there are in all.
  std::vector<Record> waiters{};         ///< For a key: the oldest events that wait for it.
  std::int64_t waiter_count = 0;
  std::vector<Gap> gaps{};
  std::int64_t gap_count = 0;
  std::vector<Action> actions{};
  std::vector<Wait> waits{};         ///< One for each prerequisite or gap waited for, up to five.
  std::optional<Restart> restart{};  ///< For a key.
};

/// A bar of a histogram: what is below `below` and not in an earlier bar.
struct Bar {
  Duration below{};  ///< `Duration::max()` in the last bar.
  std::int64_t count = 0;
};

struct RuleStatus {
  std::string name{};  ///< Empty for the verdicts on whole events.
  Counts verdicts{};
  bool gone = false;  ///< It was not among the rules that last opened the store.
};

struct ReaderStatus {
  std::string name{};
  Step step = 0;
};

/// A `latest` key whose watermark is a time that has not come. Until then, true events are stale.
struct KeyAhead {
  std::string key{};
  Time time{};
  Ordinal holder = 0;
};

/// The store at a glance. Each list of events or gaps holds at most the number asked for.
struct Status {
  int format = 0;
  std::int64_t events = 0;
  std::int64_t pruned = 0;
  std::int64_t forgotten = 0;  ///< By `forget`, or dropped by a restore.
  Ordinal last_ordinal = 0;
  Step last_step = 0;
  Counts verdicts{};
  std::vector<RuleStatus> rules{};
  std::int64_t due = 0;  ///< Pending verdicts that were woken or whose deadline has passed.
  std::vector<Record> oldest_waits{};  ///< Waiting and delayed.
  std::vector<Record> parked{};
  std::vector<Gap> gaps{};
  std::int64_t gap_count = 0;
  bool more_gaps = false;      ///< Only 10,000 stalled sequences are counted, and there are more.
  std::vector<Record> ties{};  ///< The newest.
  std::int64_t tie_count = 0;
  std::vector<Bar> lateness{};  ///< How far behind their key's watermark `latest` events came.
  std::vector<Bar> waits{};     ///< How long the events that were put off took to settle.
  std::vector<ReaderStatus> readers{};
  bool erasure_pending = false;
  std::vector<Restart> restarts{};
  std::int64_t restart_count = 0;
  std::vector<KeyAhead> ahead{};  ///< The furthest first.
  std::int64_t ahead_count = 0;
};

}  // namespace inorder
