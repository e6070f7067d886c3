#include "storage/journal_index.hpp"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>

#include "model/hash.hpp"
#include "storage/columns.hpp"
#include "storage/journal.hpp"

namespace inorder::storage {
namespace {

constexpr std::int64_t buckets = 64;
constexpr Step longest_segment = 65'536;
constexpr std::size_t hash_bytes = 4;
constexpr std::size_t listing_bytes = hash_bytes + 2;

std::int64_t bucket_for(std::uint64_t hash) {
  return static_cast<std::int64_t>(hash >> 32) % buckets;
}

}  // namespace

std::uint64_t JournalIndex::hash_of(std::string_view key) const {
  return hash({static_cast<std::uint64_t>(state_.seed), 3}, key).low;
}

void JournalIndex::list(Step step, const JournalEntry& entry, std::vector<Entry>& entries) const {
  if (!entry.key.empty()) entries.push_back({hash_of(entry.key), step});
  for (const std::string& key : entry.needs) entries.push_back({hash_of(key), step});
  if (entry.reason == Reason::tie) entries.push_back({hash_of(ties), step});
}

void JournalIndex::appended(Step step, const JournalEntry& entry) {
  if (step == state_.indexed_through + 1) catch_up(step - 1);           // There is nothing to read.
  if (through_ != state_.indexed_through || seen_ != step - 1) return;  // `catch_up` will see it.
  list(step, entry, recent_);
  recent_tally_.add(entry, 1);
  seen_ = step;
}

void JournalIndex::rewind(Step last) {
  while (!recent_.empty() && recent_.back().step > last) recent_.pop_back();
  seen_ = std::min(seen_, last);
}

void JournalIndex::removing(const JournalEntry& entry) {
  // Other processes have the recent steps in memory, and drop them only when they are written.
  if (entry.step > state_.indexed_through) flush();
  list(entry.step, entry, removed_);
  removed_tally_.add(entry, -1);
}

void JournalIndex::forget() {
  through_ = -1;
  removed_.clear();
  removed_tally_ = {};
}

std::size_t JournalIndex::behind() const {
  return static_cast<std::size_t>(journal_.last() - state_.indexed_through);
}

void JournalIndex::catch_up(Step through) {
  if (through_ != state_.indexed_through) {
    recent_.clear();
    recent_tally_ = {};
    seen_ = through_ = state_.indexed_through;
  }
  if (seen_ >= through) return;
  journal_.each(seen_, [&](const JournalEntry& entry) {
    if (entry.step > through) return false;
    list(entry.step, entry, recent_);
    recent_tally_.add(entry, 1);
    return true;
  });
  seen_ = through;
}

std::vector<Step> JournalIndex::candidates(std::string_view key, Step through) {
  if (through > state_.indexed_through) catch_up(journal_.last());
  const std::uint64_t hash = hash_of(key);
  std::vector<Step> found;
  db::Rows rows = db_.query(
      "SELECT first, b.entries FROM inorder_segments"
      " CROSS JOIN inorder_segment_buckets b ON slot = first * ? + ? WHERE first <= ? ORDER BY "
      "first",
      buckets, bucket_for(hash), through);
  while (rows.next()) {
    const std::string_view blob = rows.text(1);
    const auto* bytes = reinterpret_cast<const unsigned char*>(blob.data());
    for (std::size_t at = 0; at + listing_bytes <= blob.size(); at += listing_bytes) {
      if (boost::endian::load_little_u32(bytes + at) != static_cast<std::uint32_t>(hash)) continue;
      found.push_back(rows.integer(0) + boost::endian::load_little_u16(bytes + at + hash_bytes));
    }
  }
  for (auto entry = recent_.begin();
       through_ == state_.indexed_through && entry != recent_.end() && entry->step <= through;
       ++entry) {
    if (entry->hash == hash) found.push_back(entry->step);
  }
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

Tally JournalIndex::tally() {
  catch_up(journal_.last());
  Tally all = recent_tally_;
  for (const auto& [what, count] : removed_tally_.counts) all.counts[what] += count;
  for (db::Rows rows = db_.query("SELECT kind, which, count FROM inorder_counts"); rows.next();) {
    const std::int64_t kind = rows.integer(0);
    const int which = kind >= 0 ? static_cast<int>(read_verdict(rows, 1)) : rows.get<int>(1);
    all.counts[{kind, which}] += rows.integer(2);
  }
  return all;
}

void JournalIndex::write_segments(std::span<const Entry> entries) {
  while (!entries.empty()) {
    const Step first = entries.front().step;
    std::array<std::string, buckets> blobs;
    std::size_t count = 0;
    for (; count < entries.size() && entries[count].step < first + longest_segment; ++count) {
      const Entry& entry = entries[count];
      std::array<unsigned char, listing_bytes> bytes{};
      boost::endian::store_little_u32(bytes.data(), static_cast<std::uint32_t>(entry.hash));
      boost::endian::store_little_u16(bytes.data() + hash_bytes,
                                      static_cast<std::uint16_t>(entry.step - first));
      blobs[bucket_for(entry.hash)].append(reinterpret_cast<char*>(bytes.data()), bytes.size());
    }
    db_.run("INSERT INTO inorder_segments VALUES (?, ?, ?, 0)", first, entries[count - 1].step,
            count);
    for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
      if (blobs[bucket].empty()) continue;
      db_.run("INSERT INTO inorder_segment_buckets VALUES (?, ?)", first * buckets + bucket,
              Blob{blobs[bucket]});
    }
    entries = entries.subspan(count);
  }
}

void JournalIndex::write_counts(Tally& change) {
  for (const auto& [what, count] : std::exchange(change.counts, {})) {
    db_.run(
        "INSERT INTO inorder_counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + ?3",
        what.first, what.second, count);
  }
}

void JournalIndex::flush(const Progress& progress) {
  while (state_.indexed_through < journal_.last()) {
    catch_up(std::min(journal_.last(), state_.indexed_through + longest_segment));
    write_segments(recent_);
    recent_.clear();
    write_counts(recent_tally_);
    state_.indexed_through = through_ = seen_;
    if (progress) progress(seen_, journal_.last());
  }
}

void JournalIndex::shrink_segment(Step first, Step last) {
  db_.run("DELETE FROM inorder_segments WHERE first = ?", first);
  db_.run("DELETE FROM inorder_segment_buckets WHERE slot >= ? AND slot < ?", first * buckets,
          (first + 1) * buckets);
  std::vector<Entry> left;
  journal_.each(first - 1, [&](const JournalEntry& entry) {
    if (entry.step <= last) list(entry.step, entry, left);
    return entry.step < last;
  });
  write_segments(left);
}

void JournalIndex::save() {
  write_counts(removed_tally_);
  std::ranges::sort(removed_, {}, &Entry::step);
  while (!removed_.empty()) {
    Step first = 0;
    Step last = 0;
    std::int64_t room = 0;  // How many more may go before a quarter is left.
    {
      db::Rows segment = db_.query(
          "SELECT first, last, entries * 3 / 4 - removed FROM inorder_segments WHERE first <= ?"
          " ORDER BY first DESC",
          removed_.back().step);
      if (!segment.next()) damaged("the index of its journal has lost a segment");
      first = segment.integer(0);
      last = segment.integer(1);
      room = segment.integer(2);
    }
    const auto from = std::ranges::lower_bound(removed_, first, {}, &Entry::step);
    if (const std::int64_t count = removed_.end() - from; count > room) {
      shrink_segment(first, last);
    } else {
      db_.run("UPDATE inorder_segments SET removed = removed + ? WHERE first = ?", count, first);
    }
    removed_.erase(from, removed_.end());
  }
}

}  // namespace inorder::storage
