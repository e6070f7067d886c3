#include "describe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "text.hpp"

namespace inorder::cli {

namespace {

std::string cause_of(const Record& record) {
  const std::string other = record.beaten_by == 0 ? "" : fmt::format(" event {}", record.beaten_by);
  const bool ran = record.verdict == Verdict::applied;
  switch (record.reason) {
    case Reason::tie:
      if (ran) return "won a tie";
      return other.empty() ? "lost a tie" : "lost a tie to" + other;
    case Reason::timeout:
      return ran ? "ran without what it waited for" : "waited too long";
    case Reason::late:
      return other.empty() ? "came after its turn" : "came after" + other + " had run";
    case Reason::older:
      return "older than" + (other.empty() ? " the watermark" : other);
    case Reason::deleted:
      return other.empty() ? "deleted" : "deleted by" + other;
    case Reason::repeat:
      return "repeats" + (other.empty() ? " what was applied" : other);
    case Reason::after:
      return "needs " + name_of(record.waits_for) +
             (record.waits_until.empty() ? ""
                                         : " to reach " + name_of(to_string(record.waits_until)));
    case Reason::gap:
      return "needs a number below " +
             (record.range_from ? std::to_string(*record.range_from) : to_string(record.version));
    case Reason::window:
      return "lower versions may still come";
    case Reason::future:
      return "dated far ahead of the clock";
    case Reason::retry:
    case Reason::error:
      return record.attempts == 0 ? "its handler asked to run later"
                                  : "failed " + counted(record.attempts, "time");
    case Reason::conflict:
      return "differs from" + (other.empty() ? " an earlier event" : other);
    case Reason::invalid:
    case Reason::none:
      break;
  }
  return record.verdict == Verdict::unhandled ? "no rule takes this type" : "";
}

std::string outlook_of(const Record& record, Time now) {
  if (record.due) return "due now";
  if (!record.deadline) return "";
  if (*record.deadline <= now) return "due " + relative(*record.deadline, now);
  return (record.verdict == Verdict::waiting ? "times out " : "due ") +
         relative(*record.deadline, now);
}

std::string joined(std::string first, std::string_view separator, const std::string& second) {
  if (!first.empty() && !second.empty()) first += separator;
  return first + second;
}

}  // namespace

std::string name_of(std::string_view name) { return printable(name, 60); }

Cell verdict_of(const Decision& decision) {
  std::string words(to_string(decision.verdict));
  if (decision.reason != Reason::none) words += fmt::format(" ({})", to_string(decision.reason));
  return {words, style_of(decision.verdict)};
}

std::string version_of(const Record& record) {
  std::string terms = printable(to_string(record.version), 120);
  if (record.range_from) return fmt::format("{} to {}", *record.range_from, terms);
  if (!record.version_is_time || record.version.empty()) return terms;
  return terms.replace(0, terms.find(','), rfc3339(Time(Duration(record.version.front()))));
}

std::string why(const Record& record, Time now) {
  // The detail of a conflict says what it differs from, too.
  const bool says_all = record.reason == Reason::conflict && !record.detail.empty();
  return joined(joined(says_all ? "" : cause_of(record), ": ", printable(record.detail, 400)), "; ",
                outlook_of(record, now));
}

std::string sentence_of(const Restart& restart) {
  const std::string sender = "The sender of " + name_of(restart.key);
  return restart.parked
             ? fmt::format("{} has restarted its numbers at event {}, and the new run is parked.",
                           sender, restart.from)
             : fmt::format(
                   "{} has probably restarted its numbers: from the snapshot in event {} on, all "
                   "is stale.",
                   sender, restart.from);
}

void advise(Advice& advice, const Call& call, const Restart& restart) {
  const std::string from = fmt::format("reset --from {}", restart.from);
  advice.add(suggest_for_key(call, from, restart.key), "let the new run go on");
}

std::string numbers_of(const Gap& gap) {
  return gap.first == gap.last ? std::to_string(gap.first)
                               : fmt::format("{} to {}", gap.first, gap.last);
}

std::string titled(std::string_view title, std::size_t shown, std::int64_t count) {
  const auto listed = static_cast<std::int64_t>(shown);
  return fmt::format("{} ({}{})", title, listed < count ? grouped(listed) + " of " : "",
                     grouped(count));
}

void print_records(std::string_view title, const std::vector<Record>& records, std::int64_t count,
                   Time now) {
  if (records.empty()) return;
  print_heading(titled(title, records.size(), count));
  Table table({">EVENT", "RULE", "KEY", "SINCE", "VERDICT", "WHY"});
  for (const Record& record : records) {
    const Time since = record.settled_at.value_or(record.deferred_at.value_or(record.received_at));
    table.add({std::to_string(record.ordinal), name_of(record.rule), name_of(record.key),
               relative(since, now), verdict_of(record), why(record, now)});
  }
  table.print();
}

void print_gaps(const std::vector<Gap>& gaps, std::int64_t count) {
  if (gaps.empty()) return;
  print_heading(titled("Gaps", gaps.size(), count));
  Table table({"KEY", "NUMBERS", "STATE"});
  for (const Gap& gap : gaps) {
    table.add({name_of(gap.key), numbers_of(gap),
               gap.skipped ? Cell("skipped", Style::dim) : Cell("missing", Style::yellow)});
  }
  table.print();
}

std::string suggest_for_key(const Call& call, std::string_view verb, std::string_view key) {
  const bool like_an_ordinal = key.find_first_not_of("0123456789") == std::string_view::npos;
  const std::string_view before = key.starts_with('-')                   ? "-- "
                                  : like_an_ordinal && verb == "explain" ? "--key "
                                                                         : "";
  return call.suggest(verb, std::string(before) + shell_word(key));
}

std::string rule_option(std::string_view rule) {
  return (rule.starts_with('-') ? "--rule=" : "--rule ") + shell_word(rule);
}

Json json_of(const Decision& decision) {
  return Json()
      .add_or_null("rule", decision.rule)
      .add("verdict", to_string(decision.verdict))
      .add_or_null("reason", to_string(decision.reason))
      .add_or_null("key", decision.key)
      .add_or_null("waits_for", decision.waits_for)
      .add_or_null("beaten_by", decision.beaten_by)
      .add_or_null("detail", decision.detail);
}

Json json_of(const Arrival& arrival) {
  return Json()
      .add("ordinal", arrival.ordinal)
      .add("duplicate", arrival.duplicate)
      .raw("verdicts", json_of(arrival.decisions));
}

Json json_of(const Record& record) {
  return Json()
      .add("ordinal", record.ordinal)
      .add("type", record.type)
      .add_or_null("id", record.id)
      .add_or_null("rule", record.rule)
      .add("verdict", to_string(record.verdict))
      .add_or_null("reason", to_string(record.reason))
      .add_or_null("key", record.key)
      .raw("version", json_of(record.version))
      .add_or_null("waits_for", record.waits_for)
      .add_or_null("beaten_by", record.beaten_by)
      .add_or_null("detail", record.detail)
      .add("received_at", record.received_at)
      .add("deferred_at", record.deferred_at)
      .add("settled_at", record.settled_at)
      .add("deadline", record.deadline)
      .add("due", record.due)
      .add("attempts", record.attempts)
      .add("range_from", record.range_from)
      .raw("waits_until", json_of(record.waits_until));
}

Json json_of(const Restart& restart) {
  return Json().add("key", restart.key).add("from", restart.from).add("parked", restart.parked);
}

Json json_of(const Gap& gap) {
  return Json()
      .add("key", gap.key)
      .add("first", gap.first)
      .add("last", gap.last)
      .add("skipped", gap.skipped);
}

std::string json_of(const Version& version) {
  if (!version.is_integers()) return json_string(to_string(version));
  return json_array(version.terms(), [](std::int64_t term) { return std::to_string(term); });
}

bool compact_payload(Logged& event, Reader& reader) {
  // SQLite takes a NUL for the end of the text, and does not check that it is UTF-8.
  if (!is_text(event.payload)) return false;
  // Unlike `json`, `->` uses what `json_valid` has parsed.
  const std::vector<Row> rows =
      reader.query("SELECT ?1 -> '$' WHERE json_valid(?1)", event.payload);
  std::string compact = rows.empty() ? "" : rows.front().text(0);
  if (!compact.starts_with('{')) return false;
  event.payload = std::move(compact);
  return true;
}

Json& add_event(Json& json, const Logged& event, bool is_object) {
  json.add("ordinal", event.ordinal)
      .add("type", event.type)
      .add_or_null("id", event.id)
      .add("received_at", event.received_at)
      .add("erased", event.erased);
  if (!event.meta.empty()) json.add("meta", event.meta);
  if (event.erased) return json.raw("payload", "null");
  return is_object ? json.raw("payload", event.payload) : json.add("payload", event.payload);
}

}  // namespace inorder::cli
