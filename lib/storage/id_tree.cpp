#include "storage/id_tree.hpp"

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>

namespace inorder::storage {
namespace {

constexpr int child_bits = 3;
constexpr std::size_t field_bytes = 6;
constexpr std::size_t entry_bytes = 2 * field_bytes;
constexpr db::Sql select_bucket = "SELECT entries FROM inorder_id_buckets WHERE bucket = ?";

/// The bucket that holds a print at the depth where `bits` of it have been used.
std::uint64_t bucket_of(std::uint64_t print, int bits) {
  return (std::uint64_t{1} << bits) | (print >> (IdTree::print_bits - bits));
}

IdEntry entry_at(std::string_view blob, std::size_t at) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(blob.data()) + at * entry_bytes;
  return {boost::endian::load_little_u48(bytes),
          static_cast<Ordinal>(boost::endian::load_little_u48(bytes + field_bytes))};
}

template <class Visit>
void each_entry(std::string_view blob, const Visit& visit) {
  for (std::size_t at = 0; at < blob.size() / entry_bytes; ++at) visit(entry_at(blob, at));
}

/// A bucket's entries are sorted.
void find_in(std::string_view blob, const IdEntry& sought, const IdTree::Found& found) {
  const std::uint64_t print = sought.print;
  const std::size_t count = blob.size() / entry_bytes;
  std::size_t at = 0;
  for (std::size_t step = std::bit_floor(count); step > 0; step /= 2) {
    if (at + step <= count && entry_at(blob, at + step - 1).print < print) at += step;
  }
  for (; at < count && entry_at(blob, at).print == print; ++at)
    found(sought, entry_at(blob, at).ordinal);
}

std::string encode(std::span<const IdEntry> entries) {
  std::string blob(entries.size() * entry_bytes, '\0');
  auto* bytes = reinterpret_cast<unsigned char*>(blob.data());
  for (const IdEntry& entry : entries) {
    boost::endian::store_little_u48(bytes, entry.print);
    boost::endian::store_little_u48(bytes + field_bytes, static_cast<std::uint64_t>(entry.ordinal));
    bytes += entry_bytes;
  }
  return blob;
}

/// Calls `visit` with each run of sorted entries that belong in one bucket.
template <class Visit>
void each_bucket(std::span<const IdEntry> entries, int bits, const Visit& visit) {
  while (!entries.empty()) {
    const std::uint64_t bucket = bucket_of(entries.front().print, bits);
    const auto end = std::ranges::partition_point(
        entries, [&](const IdEntry& each) { return bucket_of(each.print, bits) == bucket; });
    visit(std::span(entries.begin(), end));
    entries = {end, entries.end()};
  }
}

}  // namespace

void IdTree::distribute(std::span<const IdEntry> entries, int bits) {
  each_bucket(entries, bits, [&](std::span<const IdEntry> some) { add_to_bucket(some, bits); });
}

void IdTree::add_to_bucket(std::span<const IdEntry> entries, int bits) {
  const std::uint64_t bucket = bucket_of(entries.front().print, bits);
  std::vector<IdEntry> merged(entries.begin(), entries.end());
  if (db::Rows row = db_.query(select_bucket, bucket); row.next()) {
    each_entry(row.text(0), [&](const IdEntry& entry) {
      if (is_live_(entry.ordinal)) merged.push_back(entry);
    });
  }
  std::ranges::inplace_merge(merged, merged.begin() + std::ssize(entries));

  // Buckets fill at one rate, so their sizes differ, or all would overflow in the same commit.
  const std::size_t most = capacity_ + (bucket * 0x9e3779b97f4a7c15 >> 40) % capacity_;
  if (merged.size() > most && bits + child_bits <= print_bits) {
    distribute(std::exchange(merged, {}), bits + child_bits);
  }
  db_.run("INSERT OR REPLACE INTO inorder_id_buckets VALUES (?, ?)", bucket, Blob{encode(merged)});
}

void IdTree::find(std::span<const IdEntry> sought, int bits, const Found& found) {
  each_bucket(sought, bits, [&](std::span<const IdEntry> some) {
    {
      db::Rows row = db_.query(select_bucket, bucket_of(some.front().print, bits));
      if (!row.next()) return;
      const std::string_view blob = row.text(0);
      for (const IdEntry& each : some) find_in(blob, each, found);
    }
    if (bits + child_bits <= print_bits) find(some, bits + child_bits, found);
  });
}

std::vector<std::uint64_t> IdTree::prints_under(std::size_t root) {
  std::vector<std::uint64_t> prints;
  bool goes_deeper = true;
  for (int below = 0; goes_deeper && root_bits + below <= print_bits; below += child_bits) {
    db::Rows rows =
        db_.query("SELECT entries FROM inorder_id_buckets WHERE bucket >= ? AND bucket < ?",
                  (roots + root) << below, (roots + root + 1) << below);
    for (goes_deeper = false; rows.next(); goes_deeper = true) {
      each_entry(rows.text(0), [&](const IdEntry& entry) { prints.push_back(entry.print); });
    }
  }
  return prints;
}

}  // namespace inorder::storage
