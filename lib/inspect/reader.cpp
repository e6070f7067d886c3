#include "inorder/reader.hpp"

#include <algorithm>
#include <iterator>

#include "inspect/records.hpp"

namespace inorder {

std::vector<Row> Reader::query_with(std::string_view sql, std::span<const Parameter> parameters) {
  std::vector<Row> result;
  db::Rows rows = tables_->db.query_for_app(sql, parameters);
  while (rows.next()) result.push_back(rows.row());
  return result;
}

SQLite::Database& Reader::db() { return tables_->db.lend(); }

std::optional<Logged> Reader::find(std::string_view key) {
  const std::optional<Mark> mark = tables_->marks.find(key);
  return mark ? event_at(mark->holder) : std::nullopt;
}

std::optional<Watermark> Reader::watermark(std::string_view key) {
  const std::optional<Mark> mark = tables_->marks.find(key);
  if (!mark) return std::nullopt;
  return Watermark{mark->version, mark->holder, mark->deleted()};
}

std::vector<Logged> Reader::history(std::string_view key, std::size_t limit) {
  std::vector<Logged> events;
  const Mark mark = tables_->marks.find(key).value_or(Mark{});
  bool has_holder = mark.holder == 0;
  for (std::optional<Settled> step = tables_->steps.find(mark.head); step && events.size() < limit;
       step = tables_->steps.find(step->previous)) {
    if (step->ordinal == 0 || (!events.empty() && events.back().ordinal == step->ordinal)) continue;
    events.push_back(tables_->log.at(step->ordinal));
    has_holder |= step->ordinal == mark.holder;
  }
  // Pruning may have cut the chain between the last late event and the holder.
  if (!has_holder && events.size() < limit) events.push_back(tables_->log.at(mark.holder));
  if (events.size() < limit) {
    for (const Ordinal early : tables_->sequences.ran_before_watermark(key, limit - events.size()))
      events.push_back(tables_->log.at(early));
  }
  std::ranges::reverse(events);
  return events;
}

std::vector<Logged> Reader::waiting_for(std::string_view key, std::size_t limit) {
  std::vector<Logged> events;
  for (const Ordinal ordinal : tables_->held.waiting_for(key, limit))
    events.push_back(tables_->log.at(ordinal));
  return events;
}

std::optional<Logged> Reader::event_at(Ordinal ordinal) { return tables_->log.find(ordinal); }

std::optional<Logged> Reader::event_with_id(std::string_view id) {
  for (const Ordinal ordinal : tables_->ids.candidates(tables_->ids.of_id(id))) {
    if (std::optional<Logged> event = event_at(ordinal); event && event->id == id) return event;
  }
  return std::nullopt;
}

std::vector<Logged> Reader::log(Ordinal after, std::size_t limit) {
  std::vector<tables::LogEntry> page = tables_->log.page(after, limit);
  return {std::make_move_iterator(page.begin()), std::make_move_iterator(page.end())};
}

std::vector<Record> Reader::verdicts(Ordinal ordinal) {
  return inspect::records_of(*tables_, ordinal);
}

Page Reader::applied(Step after, std::size_t limit, std::string_view rule) {
  Page page{.next = after};
  if (limit == 0) return page;
  const auto only =
      rule.empty() ? std::nullopt : std::optional(tables_->rules.named(rule).value_or(-1));
  std::size_t bytes = 0;
  bool more = true;
  tables_->steps.each_applied(after, only, [&](const Settled& step) {
    page.events.push_back({step.step, tables_->rules.at(step.rule).name, step.reason, step.key,
                           step.settled_at, tables_->log.at(step.ordinal)});
    bytes += page.events.back().event.payload.size();
    return more = page.events.size() < limit && bytes < tables::most_page_bytes;
  });
  if (!page.events.empty()) page.next = page.events.back().step;
  if (more) page.next = std::max(page.next, tables_->steps.last());
  return page;
}

Step Reader::read_through(std::string_view reader) {
  return tables_->positions.read_through(reader).value_or(0);
}

std::optional<std::string> Reader::position(std::string_view name) {
  return tables_->positions.find(name);
}

}  // namespace inorder
