#include "storage/ids.hpp"

#include <algorithm>
#include <bit>

namespace inorder::storage {
namespace {

constexpr std::size_t first_slots = 64;

/// Reading this many entries for a filter costs about as much as one search of the tree.
constexpr std::int64_t entries_a_search = 256;

/// Of at most 64 KiB.
BloomFilter filter_of(const std::vector<std::uint64_t>& prints) {
  const std::size_t words = std::clamp<std::size_t>(std::bit_ceil(prints.size() / 3), 64, 8192);
  BloomFilter filter(words, 2 * std::max(prints.size(), words * 3));
  for (const std::uint64_t print : prints) filter.add(print);
  return filter;
}

}  // namespace

Ids::Ids(db::Connection& db, State& state, Log& log, PrunedIds& pruned, std::size_t flush_every)
    : state_(state),
      log_(log),
      tree_(db, std::clamp<std::size_t>(flush_every / 128, 1, 256), [&](Ordinal ordinal) {
        return ordinal > state.forgotten_through || pruned.remembers(ordinal);
      }) {}

Digest Ids::key(std::uint64_t purpose) const {
  return {static_cast<std::uint64_t>(state_.seed), purpose};
}

Fingerprint Ids::of_id(std::string_view id) const {
  return static_cast<Fingerprint>(hash(key(0), id).low);
}

Fingerprint Ids::of_whole(const Event& event, std::uint64_t digest) const {
  Digest start = hash(key(1), event.id);
  start.high ^= digest;
  return static_cast<Fingerprint>(hash_content(start, event).low);
}

std::int64_t Ids::digest(const Event& event) const {
  return static_cast<std::int64_t>(hash_content(key(2), event).low);
}

std::uint64_t Ids::print_of(Fingerprint fingerprint) {
  return static_cast<std::uint64_t>(fingerprint) & ((std::uint64_t{1} << IdTree::print_bits) - 1);
}

void Ids::forget() { through_ = -1; }

std::size_t Ids::behind() const {
  return static_cast<std::size_t>(log_.last() - state_.ids_through);
}

void Ids::catch_up() {
  if (through_ != state_.ids_through) {
    recent_.assign(first_slots, {});
    recent_count_ = 0;
    filters_.assign(state_.ids_through == 0 ? 0 : IdTree::roots, std::nullopt);
    credit_ = 0;
    seen_ = through_ = state_.ids_through;
  }
  if (seen_ == log_.last()) return;
  log_.each_fingerprint(seen_, [&](Fingerprint fingerprint, Ordinal ordinal) {
    remember({print_of(fingerprint), ordinal});
  });
  seen_ = log_.last();
}

void Ids::remember(IdEntry entry) {
  const auto place = [&](const IdEntry& each) {
    std::size_t slot = each.print;
    while (recent_[slot &= recent_.size() - 1].ordinal != 0) ++slot;
    recent_[slot] = each;
  };
  if (++recent_count_ * 3 > recent_.size() * 2) {
    for (const IdEntry& each : std::exchange(recent_, std::vector<IdEntry>(recent_.size() * 2))) {
      if (each.ordinal != 0) place(each);
    }
  }
  place(entry);
}

void Ids::appended(std::optional<Fingerprint> fingerprint) {
  if (through_ != state_.ids_through || seen_ != log_.last() - 1)
    return;  // `catch_up` will see it.
  if (fingerprint) remember({print_of(*fingerprint), log_.last()});
  ++seen_;
}

bool Ids::tree_may_have(std::uint64_t print) {
  if (through_ == 0) return false;
  std::optional<BloomFilter>& filter = filters_[IdTree::root_of(print)];
  // Each search that lacked a good filter earns a share of one. So a short run builds few, and a
  // long one never builds many in one commit.
  if ((!filter || filter->is_worn()) && ++credit_ > 0) {
    const std::vector<std::uint64_t> prints = tree_.prints_under(IdTree::root_of(print));
    filter = filter_of(prints);
    credit_ -= std::ssize(prints) / entries_a_search + 1;
  }
  return !filter || filter->may_have(print);
}

template <class Found>
void Ids::find_recent(const IdEntry& sought, const Found& found) const {
  for (auto slot = static_cast<std::size_t>(sought.print);
       recent_[slot &= recent_.size() - 1].ordinal != 0; ++slot) {
    if (recent_[slot].print == sought.print) found(sought, recent_[slot].ordinal);
  }
}

std::vector<Ordinal> Ids::candidates(Fingerprint fingerprint) {
  catch_up();
  const IdEntry sought{print_of(fingerprint)};
  std::vector<Ordinal> ordinals;
  const auto found = [&](const IdEntry&, Ordinal ordinal) { ordinals.push_back(ordinal); };
  find_recent(sought, found);
  if (tree_may_have(sought.print)) tree_.find({&sought, 1}, found);
  return ordinals;
}

void Ids::each_candidate(std::span<const IdEntry> sought, const IdTree::Found& found) {
  catch_up();
  for (const IdEntry& each : sought) find_recent(each, found);
  if (through_ != 0) tree_.find(sought, found);
}

void Ids::flush() {
  catch_up();
  std::vector<IdEntry> entries;
  entries.reserve(recent_count_);
  std::ranges::copy_if(recent_, std::back_inserter(entries), &IdEntry::ordinal);
  std::ranges::sort(entries);
  tree_.add(entries);

  filters_.resize(IdTree::roots);
  for (const IdEntry& entry : entries) {
    if (auto& filter = filters_[IdTree::root_of(entry.print)]) filter->add(entry.print);
  }
  std::ranges::fill(recent_, IdEntry{});
  recent_count_ = 0;
  state_.ids_through = through_ = seen_;
}

}  // namespace inorder::storage
