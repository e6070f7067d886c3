#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "db/connection.hpp"
#include "inorder/event.hpp"

namespace inorder::tables {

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
  explicit Log(db::Connection& db) : db_(db) {}

  void load();

  /// The last ordinal given out. That event is never pruned.
  [[nodiscard]] Ordinal last() const { return last_; }

  Ordinal append(const Event& event, Time received_at, std::optional<Fingerprint> fingerprint);

  std::optional<LogEntry> find(Ordinal ordinal);

  /// Like `find`, for an event that something in the store depends on.
  LogEntry at(Ordinal ordinal);

  /// Up to `limit` events above an ordinal, for as long as `visit` returns true.
  void each(Ordinal after, std::size_t limit, const std::function<bool(LogEntry&&)>& visit);
  void each_fingerprint(Ordinal after, const std::function<void(Fingerprint, Ordinal)>& visit);
  std::vector<Received> arrivals(Ordinal after, std::size_t limit);

  /// The first time above an ordinal that a clock which was set gave.
  std::optional<Received> first_with_set_clock(Ordinal after);

  /// False if it is gone or was already blank.
  bool blank(Ordinal ordinal);
  void remove(Ordinal ordinal);

  /// Up to `limit` events above an ordinal, or fewer if they are large.
  std::vector<LogEntry> page(Ordinal after, std::size_t limit);

 private:
  db::Connection& db_;
  Ordinal last_ = 0;
};

}  // namespace inorder::tables
