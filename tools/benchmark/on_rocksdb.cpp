#include <fmt/format.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/write_batch_with_index.h>

#include "hand_made.hpp"

namespace inorder::bench {
namespace {

void check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

std::unique_ptr<rocksdb::DB> open(const std::filesystem::path& folder) {
  rocksdb::BlockBasedTableOptions table;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.block_cache = rocksdb::NewLRUCache(16 << 20);
  rocksdb::Options options;
  options.create_if_missing = true;
  options.memtable_prefix_bloom_size_ratio = 0.05;
  options.memtable_whole_key_filtering = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  rocksdb::DB* db = nullptr;
  check(rocksdb::DB::Open(options, folder.string(), &db));
  return std::unique_ptr<rocksdb::DB>(db);
}

/// The app's row is a key and a value too: "number note".
Message row_of(std::string_view thing, const std::string& value) {
  return {thing, std::stoll(value), std::string_view(value).substr(value.find(' ') + 1)};
}

class OnRocksDb : public Storage {
 public:
  explicit OnRocksDb(const std::filesystem::path& folder) : db_(open(folder)) {}

  void begin() override { batch_.Clear(); }

  void commit() override {
    rocksdb::WriteOptions options;
    options.sync = true;
    check(db_->Write(options, batch_.GetWriteBatch()));
  }

  std::optional<Ordinal> append(const Event& event, const std::string& key,
                                const char* verdict) override {
    if (get("i" + event.id)) return std::nullopt;
    ++last_;
    put("i" + event.id, std::to_string(last_));
    put(fmt::format("l{:012}", last_),
        fmt::format("{} {} {} {}", event.type, event.id, verdict, event.payload));
    put(fmt::format("k{} {:012}", key, last_), "");
    return last_;
  }

  std::optional<std::int64_t> watermark(const std::string& key) override {
    const auto value = get("w" + key);
    return value ? std::optional(std::stoll(*value)) : std::nullopt;
  }

  void apply(const Event& event, const Message& message, Ordinal ordinal,
             const std::string& key) override {
    const std::string row = fmt::format("t{}", message.thing);
    std::int64_t number = message.number;
    batch_.SetSavePoint();
    if (const auto old =
            event.type == "paid" || event.type == "reading" ? get(row) : std::nullopt) {
      number = event.type == "paid" ? std::stoll(*old) + number
                                    : (std::stoll(*old) * 31 + number) % 1000003;
    }
    put(row, fmt::format("{} {}", number, message.note));
    check(batch_.PopSavePoint());
    if (!key.empty()) put("w" + key, fmt::format("{} {}", message.number, ordinal));
  }

  void hold(const std::string& key, std::int64_t number, Ordinal ordinal) override {
    put(fmt::format("p{} {}", key, number), fmt::format("{:012}", ordinal));
  }

  std::optional<Logged> release(const std::string& key, std::int64_t number) override {
    const std::string name = fmt::format("p{} {}", key, number);
    const auto ordinal = get(name);
    if (!ordinal) return std::nullopt;
    check(batch_.Delete(name));
    put("v" + *ordinal, "applied");
    const std::string entry = get("l" + *ordinal).value();
    return Logged{{entry.substr(0, entry.find(' ')), entry.substr(entry.find('{'))},
                  std::stoll(*ordinal)};
  }

 private:
  std::optional<std::string> get(const std::string& key) {
    std::string value;
    const rocksdb::Status status = batch_.GetFromBatchAndDB(db_.get(), {}, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    check(status);
    return value;
  }

  void put(const std::string& key, const std::string& value) { check(batch_.Put(key, value)); }

  std::unique_ptr<rocksdb::DB> db_;
  rocksdb::WriteBatchWithIndex batch_{rocksdb::BytewiseComparator(), 0, true};
  Ordinal last_ = 0;
};

}  // namespace

std::unique_ptr<Storage> open_rocksdb(const std::filesystem::path& folder) {
  return std::make_unique<OnRocksDb>(folder);
}

std::uint64_t digest_of_rocksdb(const std::filesystem::path& folder) {
  const std::unique_ptr<rocksdb::DB> db = open(folder);
  const std::unique_ptr<rocksdb::Iterator> rows(db->NewIterator({}));
  std::uint64_t digest = 0;
  for (rows->Seek("t"); rows->Valid() && rows->key().starts_with("t"); rows->Next()) {
    digest = add_row(digest, row_of(rows->key().ToString().substr(1), rows->value().ToString()));
  }
  return digest;
}

}  // namespace inorder::bench
