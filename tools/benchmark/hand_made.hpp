#pragma once

// The same three jobs without the library: the logic here, and the storage behind `Storage`.

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "load.hpp"

namespace inorder::bench {

class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  virtual void begin() = 0;
  virtual void commit() = 0;

  /// Nothing if its id is known.
  virtual std::optional<Ordinal> append(const Event& event, const std::string& key,
                                        const char* verdict) = 0;

  virtual std::optional<std::int64_t> watermark(const std::string& key) = 0;

  /// Runs the handler, rolling it back alone if it fails, and moves the watermark.
  virtual void apply(const Event& event, const Message& message, Ordinal ordinal,
                     const std::string& key) = 0;

  virtual void hold(const std::string& key, std::int64_t number, Ordinal ordinal) = 0;

  /// Takes the event that is held under a key and number, and notes it as applied.
  virtual std::optional<Logged> release(const std::string& key, std::int64_t number) = 0;
};

/// Ingests a batch in one transaction.
void ingest_by_hand(Storage& storage, std::span<const Event> events);

/// What a good engineer would write on SQLite: the baseline.
std::unique_ptr<Storage> open_baseline(const std::filesystem::path& file);

/// Only appends and runs the handler, with no index and no watermark: the floor.
std::unique_ptr<Storage> open_floor(const std::filesystem::path& file);

std::unique_ptr<Storage> open_rocksdb(const std::filesystem::path& folder);
std::uint64_t digest_of_rocksdb(const std::filesystem::path& folder);

}  // namespace inorder::bench
