#include "inspect/gaps.hpp"

#include <algorithm>

#include "decide/ties.hpp"
#include "engine/sequence.hpp"
#include "model/time.hpp"
#include "tables/survey.hpp"

namespace inorder::inspect {

void each_missing(tables::Tables& tables, std::string_view key,
                  const std::function<bool(std::int64_t, std::int64_t)>& visit) {
  const std::optional<std::int64_t> start = engine::awaited_number(tables, key);
  if (!start) return;
  std::int64_t next = *start;
  std::optional<Span> span = tables.sequences.span_from(key, next);
  tables::Survey(tables.db).each_number(key, decide::place_of(next), [&](std::int64_t held) {
    while (next < held) {
      if (span && span->last < next) span = tables.sequences.span_from(key, next);
      if (span && span->first <= next) {
        next = distance(span->last, -1);
        continue;
      }
      const std::int64_t present = span ? std::min(held, span->first) : held;
      if (!visit(std::exchange(next, present), present - 1)) return false;
    }
    next = std::max(next, distance(held, -1));
    return true;
  });
}

void GapList::add_missing(tables::Tables& tables, std::string_view key) {
  each_missing(tables, key, [&](std::int64_t first, std::int64_t last) {
    if (gaps.size() < limit) gaps.push_back({std::string(key), first, last});
    ++count;
    return true;
  });
}

void GapList::add_skipped(tables::Tables& tables, const KeyRange& keys) {
  tables::Survey survey(tables.db);
  std::ranges::move(survey.skipped(keys, limit - gaps.size()), std::back_inserter(gaps));
  count += survey.count_skipped(keys);
}

}  // namespace inorder::inspect
