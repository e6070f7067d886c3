#include "inorder/replay_into.hpp"

#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "inorder/store.hpp"

namespace inorder {

namespace {

constexpr std::size_t page_size = 2000;

/// Where the new store grows. Creating it claims the name against a second replay.
class Workshop {
 public:
  explicit Workshop(const std::filesystem::path& file) : folder_(file.string() + ".partial") {
    std::error_code error;
    if (std::filesystem::create_directory(folder_, error)) return;
    const std::string cause =
        error ? error.message() : "another replay is running, or one was cut off: then remove it";
    throw Exception(Code::io, "cannot create " + folder_.string() + ": " + cause);
  }
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path file() const { return folder_ / "store.db"; }

 private:
  std::filesystem::path folder_;
};

struct Entry {
  Logged event;
  std::optional<std::string> unreadable{};  ///< Why it was never an event.
  bool left_out = false;
};

[[noreturn]] void refuse_pruned() {
  throw Exception(Code::bad_call,
                  "the log was pruned or has lost events, so a replay would not be whole");
}

std::vector<Entry> read_page(Reader& reader, Ordinal after, Ordinal last) {
  std::vector<Entry> entries;
  for (Logged& event : reader.log(after, page_size)) {
    if (after == last) break;
    if (event.ordinal != ++after) refuse_pruned();
    Entry& entry = entries.emplace_back(Entry{std::move(event)});
    entry.left_out = entry.event.erased;
    for (Record& record : reader.verdicts(after)) {
      if (!record.rule.empty()) continue;
      if (record.verdict == Verdict::discarded) entry.left_out = true;
      if (record.reason == Reason::invalid) entry.unreadable = std::move(record.detail);
    }
  }
  if (entries.empty()) refuse_pruned();
  return entries;
}

/// Every entry takes an ordinal, so that ordinals mean the same in both stores. Its old ordinal
/// stands in for a digest, lest it be taken for a redelivery of a like one.
void carry_over(const Entry& entry, Batch& batch) {
  const Logged& event = entry.event;
  const auto digest = static_cast<std::uint64_t>(event.ordinal);
  if (event.erased) {
    // An erased conflict has the id of an earlier event.
    if (batch.ingest_erased(event.type, event.id).duplicate) batch.ingest_erased(event.type, "");
  } else if (entry.left_out) {
    const Admission place = batch.reject(event.payload, "left out of a replay", digest);
    batch.discard({.ordinal = place.ordinal});
  } else if (entry.unreadable) {
    batch.reject(event.payload, *entry.unreadable, digest);
  } else {
    batch.ingest(event);
  }
}

Status status_of(Reader& reader) { return reader.status(Time(), 0); }

}  // namespace

Result<Replayed> replay_into(View& from, const std::filesystem::path& file, Rules rules,
                             Options options, const Progress& progress) {
  return attempt([&] {
    std::error_code unknown;
    if (std::filesystem::exists(std::filesystem::symlink_status(file, unknown))) {
      throw Exception(Code::bad_call, file.string() + " exists: a replay needs a new file");
    }
    const Status old = from.read(status_of).value();
    if (old.events != old.last_ordinal) refuse_pruned();

    const Workshop workshop(file);
    options.create = true;
    options.durability = Durability::normal;  // The copy at the end is what is synced.
    Store store = Store::open(workshop.file(), std::move(rules), std::move(options)).value();
    Replayed replayed;
    while (replayed.events < old.last_ordinal) {
      const auto read = [&](Reader& reader) {
        return read_page(reader, replayed.events, old.last_ordinal);
      };
      const std::vector<Entry> entries = from.read(read).value();
      const auto write = [&](Batch& batch) {
        for (const Entry& entry : entries) carry_over(entry, batch);
      };
      store.write(write).value();
      for (const Entry& entry : entries) replayed.left_out += entry.left_out ? 1 : 0;
      replayed.events += std::ssize(entries);
      if (progress) progress(replayed.events, old.last_ordinal);
    }
    replayed.verdicts = store.read(status_of).value().verdicts;
    store.backup(file).value();
    return replayed;
  });
}

}  // namespace inorder
