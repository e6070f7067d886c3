#include "inorder/reader.hpp"

#include <algorithm>
#include <iterator>

#include "engine/context.hpp"
#include "inspect/records.hpp"

namespace inorder {

std::vector<Row> Reader::query_with(std::string_view sql, std::span<const Parameter> parameters) {
  std::vector<Row> result;
  db::Rows rows = context_.storage.db.query_for_app(sql, parameters);
  while (rows.next()) result.push_back(rows.row());
  return result;
}

SQLite::Database& Reader::db() { return context_.storage.db.lend(); }

std::optional<Logged> Reader::find(std::string_view key) {
  const std::optional<StoredWatermark> watermark = context_.storage.watermarks.find(key);
  return watermark ? event_at(watermark->holder) : std::nullopt;
}

std::optional<Watermark> Reader::watermark(std::string_view key) {
  const std::optional<StoredWatermark> watermark = context_.storage.watermarks.find(key);
  if (!watermark) return std::nullopt;
  return Watermark{watermark->version, watermark->holder, watermark->deleted()};
}

std::vector<Logged> Reader::history(std::string_view key, std::size_t limit) {
  std::vector<Logged> events;
  const StoredWatermark watermark =
      context_.storage.watermarks.find(key).value_or(StoredWatermark{});
  bool has_holder = watermark.holder == 0;
  for (std::optional<JournalEntry> step = context_.storage.journal.find(watermark.head);
       step && events.size() < limit; step = context_.storage.journal.find(step->previous)) {
    if (step->ordinal == 0 || (!events.empty() && events.back().ordinal == step->ordinal)) continue;
    events.push_back(context_.storage.log.at(step->ordinal));
    has_holder |= step->ordinal == watermark.holder;
  }
  // Pruning may have cut the chain between the last late event and the holder.
  if (!has_holder && events.size() < limit)
    events.push_back(context_.storage.log.at(watermark.holder));
  if (events.size() < limit) {
    for (const Ordinal early :
         context_.storage.sequences.ran_before_watermark(key, limit - events.size()))
      events.push_back(context_.storage.log.at(early));
  }
  std::ranges::reverse(events);
  return events;
}

std::vector<Logged> Reader::waiting_for(std::string_view key, std::size_t limit) {
  std::vector<Logged> events;
  for (const Ordinal ordinal : context_.storage.pending.waiting_for(key, limit))
    events.push_back(context_.storage.log.at(ordinal));
  return events;
}

std::optional<Logged> Reader::event_at(Ordinal ordinal) {
  return context_.storage.log.find(ordinal);
}

std::optional<Logged> Reader::event_with_id(std::string_view id) {
  for (const Ordinal ordinal : context_.storage.ids.candidates(context_.storage.ids.of_id(id))) {
    if (std::optional<Logged> event = event_at(ordinal); event && event->id == id) return event;
  }
  return std::nullopt;
}

std::vector<Logged> Reader::log(Ordinal after, std::size_t limit) {
  std::vector<storage::LogEntry> page = context_.storage.log.page(after, limit);
  return {std::make_move_iterator(page.begin()), std::make_move_iterator(page.end())};
}

std::vector<Record> Reader::verdicts(Ordinal ordinal) {
  return inspect::records_of(context_.storage, ordinal);
}

Page Reader::applied(Step after, std::size_t limit, std::string_view rule) {
  Page page{.next = after};
  if (limit == 0) return page;
  const auto only =
      rule.empty() ? std::nullopt : std::optional(context_.storage.rules.named(rule).value_or(-1));
  std::size_t bytes = 0;
  bool more = true;
  context_.storage.log.each_applied(after, only, [&](RuleId its_rule, Applied&& applied) {
    page.events.emplace_back(std::move(applied)).rule = context_.storage.rules.at(its_rule).name;
    bytes += page.events.back().event.payload.size();
    return more = page.events.size() < limit && bytes < storage::most_page_bytes;
  });
  if (!page.events.empty()) page.next = page.events.back().step;
  if (more) page.next = std::max(page.next, context_.storage.journal.last());
  return page;
}

Step Reader::read_through(std::string_view reader) {
  return context_.storage.positions.read_through(reader).value_or(0);
}

std::optional<std::string> Reader::position(std::string_view name) {
  return context_.storage.positions.find(name);
}

}  // namespace inorder
