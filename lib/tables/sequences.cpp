#include "tables/sequences.hpp"

#include "tables/columns.hpp"

namespace inorder::tables {
namespace {

Span read_span(const db::Rows& row) {
  return {row.integer(0), row.integer(1), row.get<Span::Kind>(2), row.integer(3)};
}

}  // namespace

std::optional<Span> Sequences::span_from(std::string_view key, std::int64_t number) {
  if (!maybe_spans_) maybe_spans_ = db_.number("SELECT 1 FROM inorder_spans").has_value();
  if (!*maybe_spans_) return std::nullopt;
  db::Rows row = db_.query(
      "SELECT first, last, kind, step FROM inorder_spans WHERE key = ? AND last >= ? ORDER BY last",
      key, number);
  if (!row.next()) return std::nullopt;
  if (row.integer(1) < number) damaged("the skipped numbers of a sequence are out of order");
  return read_span(row);
}

void Sequences::add_span(std::string_view key, Span span, Time now) {
  const auto join = [&](std::int64_t number) {
    const std::optional<Span> other = span_from(key, number);
    if (!other || other->first > number || other->kind != Span::Kind::skipped) return;
    remove_span(key, other->last);
    span.first = std::min(span.first, other->first);
    span.last = std::max(span.last, other->last);
  };
  if (span.kind == Span::Kind::skipped) {
    if (span.first != INT64_MIN) join(span.first - 1);
    if (span.last != INT64_MAX) join(span.last + 1);
  }
  maybe_spans_ = true;
  db_.run("INSERT INTO inorder_spans VALUES (?, ?, ?, ?, ?, ?)", key, span.last, span.first,
          span.kind, span.step, now);
}

void Sequences::cut_out(std::string_view key, std::int64_t number) {
  const std::optional<Span> span = span_from(key, number);
  if (!span || span->first > number) return;
  if (span->first < number) {
    db_.run(
        "INSERT INTO inorder_spans SELECT key, ?3, first, kind, step, at FROM inorder_spans"
        " WHERE key = ?1 AND last = ?2",
        key, span->last, number - 1);
  }
  if (number < span->last) {
    db_.run("UPDATE inorder_spans SET first = ? WHERE key = ? AND last = ?", number + 1, key,
            span->last);
  } else {
    remove_span(key, span->last);
  }
}

std::vector<Ordinal> Sequences::ran_before_watermark(std::string_view key, std::size_t limit) {
  db::Rows rows = db_.query(
      "SELECT ordinal FROM inorder_spans p CROSS JOIN inorder_steps USING (step)"
      " WHERE p.key = ? AND kind = ? AND effect IS NULL ORDER BY step DESC LIMIT ?",
      key, Span::Kind::ran_late, as_limit(limit));
  std::vector<Ordinal> found;
  while (rows.next()) found.push_back(rows.integer(0));
  return found;
}

std::vector<std::pair<std::string, Span>> Sequences::spans_before(Time time, std::string_view key,
                                                                  std::int64_t last,
                                                                  std::size_t limit) {
  db::Rows rows = db_.query(
      "SELECT first, last, kind, step, key FROM inorder_spans WHERE (key, last) > (?, ?) AND at < ?"
      " ORDER BY key, last LIMIT ?",
      key, last, time, as_limit(limit));
  std::vector<std::pair<std::string, Span>> found;
  while (rows.next()) found.emplace_back(rows.text(4), read_span(rows));
  return found;
}

void Sequences::remove_span(std::string_view key, std::int64_t last) {
  db_.run("DELETE FROM inorder_spans WHERE key = ? AND last = ?", key, last);
}

void Sequences::add_milestone(std::string_view key, std::int64_t number, Step step) {
  db_.run("REPLACE INTO inorder_milestones VALUES (?, ?, ?)", key, number, step);
}

void Sequences::remove_milestone(std::string_view key, std::int64_t number, Step step) {
  db_.run("DELETE FROM inorder_milestones WHERE key = ? AND number = ? AND step = ?", key, number,
          step);
}

std::optional<Step> Sequences::milestone_from(std::string_view key, std::int64_t number) {
  return db_.number(
      "SELECT step FROM inorder_milestones WHERE key = ? AND number >= ? ORDER BY number", key,
      number);
}

void Sequences::clear(std::string_view key) {
  db_.run("DELETE FROM inorder_spans WHERE key = ?", key);
  db_.run("DELETE FROM inorder_milestones WHERE key = ?", key);
}

}  // namespace inorder::tables
