#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <span>
#include "db/connection.hpp"
#include "db/insert_buffer.hpp"
#include "inorder/event.hpp"
#include "storage/journal.hpp"
#include "storage/state.hpp"

namespace inorder::storage {

/// A hash by which a redelivery is found: of an id, or of all that an event without one holds.
using Fingerprint = std::int64_t;

struct LogEntry : Logged {
  std::optional<Fingerprint> fingerprint{};
};

/// A page of events ends once their payloads come to this.
inline constexpr std::size_t most_page_bytes = std::size_t{16} << 20;

struct Received {
  Ordinal ordinal = 0;
  Time at{};
};

/// `inorder_log`.
class Log {
 public:
  Log(db::Connection& db, State& state, Journal& journal)
      : db_(db), state_(state), journal_(journal), buffer_(db, "inorder_log", 9) {}

  void load();

  /// The last ordinal given out.
  [[nodiscard]] Ordinal last() const { return last_; }

  /// When the last event was received.
  [[nodiscard]] Time last_arrival() const { return last_arrival_; }

  Ordinal append(const Event& event, Time received_at, std::optional<Fingerprint> fingerprint);

  std::optional<LogEntry> find(Ordinal ordinal);

  /// Like `find`, for an event that something in the store depends on.
  LogEntry at(Ordinal ordinal);

  /// Up to `limit` events above an ordinal, for as long as `visit` returns true.
  void each(Ordinal after, std::size_t limit, const std::function<bool(LogEntry&&)>& visit);
  /// The applied events above a step, in order, while `visit` returns true. They lack their rules'
  /// names.
  void each_applied(Step after, std::optional<RuleId> rule,
                    const std::function<bool(RuleId, Applied&&)>& visit);
  /// Up to `limit` events of a range, less most of those that this rule has settled.
  std::vector<Ordinal> undecided_by(RuleId rule, Ordinal after, Ordinal through, std::size_t limit);
  void each_fingerprint(Ordinal after, const std::function<void(Fingerprint, Ordinal)>& visit);
  std::vector<Received> arrivals(Ordinal after, std::size_t limit);

  /// The first time above an ordinal that a clock which was set gave.
  std::optional<Received> first_with_set_clock(Ordinal after);

  /// False if it is gone or blank.
  bool has_content(Ordinal ordinal);
  // These take ordinals in order, and leave no copy of the payloads in the file.
  void blank(std::span<const Ordinal> ordinals);
  void remove(std::span<const Ordinal> ordinals);
  /// Like `remove`, for events that are to be as if they had never come.
  void drop(std::span<const Ordinal> ordinals);
  void clear_ids(std::span<const Ordinal> ordinals);
  /// Passes over the ordinals up to this one.
  void skip_to(Ordinal last);
  /// Conflicts too. It scans.
  std::vector<Ordinal> with_id(std::string_view id);

  /// Up to `limit` events above an ordinal, or fewer if they are large.
  std::vector<LogEntry> page(Ordinal after, std::size_t limit);

 private:
  void change(db::Sql sql, std::span<const Ordinal> ordinals);

  db::Connection& db_;
  State& state_;
  Journal& journal_;
  db::InsertBuffer buffer_;
  Ordinal last_ = 0;
  Time last_arrival_{};
};

}  // namespace inorder::storage
