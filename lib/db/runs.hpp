#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace inorder::db {

/// Calls `visit` with the first and the last of each run of consecutive rowids, since one statement
/// for a run costs much less than one for each row.
template <class Visit>
void each_run(std::span<const std::int64_t> rowids, const Visit& visit) {
  for (auto first = rowids.begin(); first != rowids.end();) {
    auto last = std::adjacent_find(first, rowids.end(),
                                   [](std::int64_t a, std::int64_t b) { return a != b - 1; });
    if (last == rowids.end()) --last;
    visit(*first, *last);
    first = last + 1;
  }
}

}  // namespace inorder::db
