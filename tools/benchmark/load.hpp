#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "inorder/event.hpp"

namespace inorder::bench {

enum class Job : std::uint8_t {
  latest,     ///< The latest wins. A fifth of the events are stale.
  payments,   ///< Pairs under a new random key. In 30% of them the outcome comes first.
  sequences,  ///< A thousand numbered streams. A tenth of the events are overtaken.
};

/// A seeded stream of events with UUIDs and 150 bytes of JSON each, of which 2% come again.
struct Load {
  Job job = Job::latest;
  std::int64_t events = 0;
  std::size_t batch = 1000;
  std::int64_t keys = 10'000;  ///< For `latest`.
  std::size_t payload_bytes = 150;

  /// Makes the events as they are wanted, so that they take no memory.
  void each_batch(const std::function<void(std::span<const Event>)>& take) const;
  void write_to(const std::filesystem::path& file) const;
};

/// What a handler needs of a payload. It points into it.
struct Message {
  std::string_view thing;
  std::int64_t number = 0;  ///< A time in milliseconds, an amount, or a number in a sequence.
  std::string_view note;
};

Message decode(const Event& event);
std::string encode(std::string_view type, std::string_view id, const Message& message);

std::string_view name_of(Job job);

/// The app's one table, which every job writes.
inline constexpr const char* app_table =
    "CREATE TABLE things (thing TEXT PRIMARY KEY, number INTEGER, note TEXT) WITHOUT ROWID";

/// A type's handler, with the fields of `Message` as ?1, ?2 and ?3. The result of each depends on
/// the order in which events run.
const char* handler_sql(std::string_view type);

/// A digest of the rows of `things`, in any order.
std::uint64_t add_row(std::uint64_t digest, const Message& row);
std::uint64_t digest_of_tables(const std::filesystem::path& database);

}  // namespace inorder::bench
