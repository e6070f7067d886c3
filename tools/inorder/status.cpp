#include <fmt/core.h>

#include <algorithm>

#include "describe.hpp"
#include "metrics.hpp"
#include "open.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

std::int64_t pending_in(const Counts& counts) {
  return counts[Verdict::waiting] + counts[Verdict::delayed] + counts[Verdict::parked];
}

bool is_stranded(const RuleStatus& rule) { return rule.gone && pending_in(rule.verdicts) > 0; }

void print_counts(const Status& status) {
  if (status.rules.empty() && status.events == 0) return;
  print_heading("Verdicts");
  Table table({"RULE", ">APPLIED", ">STALE", ">WAITING", ">DELAYED", ">PARKED", ">DISCARDED",
               ">UNHANDLED", ""});
  const auto add = [&](const Cell& name, const Counts& counts, bool gone) {
    std::vector<Cell> row{name};
    for (const Verdict verdict : all_verdicts) {
      row.push_back(counts[verdict] == 0 ? Cell("0", Style::dim)
                                         : Cell(grouped(counts[verdict]), style_of(verdict)));
    }
    row.emplace_back(gone ? "gone" : "", pending_in(counts) > 0 ? Style::red : Style::dim);
    table.add(std::move(row));
  };
  for (const RuleStatus& rule : status.rules) {
    add(rule.name.empty() ? "(no rule)" : name_of(rule.name), rule.verdicts, rule.gone);
  }
  if (status.rules.size() > 1) add({"(all)", Style::bold}, status.verdicts, false);
  table.print();
}

/// Leaves out the empty bars at either end.
void print_chart(std::string_view title, const std::vector<Bar>& bars) {
  const auto filled = [](const Bar& bar) { return bar.count > 0; };
  const auto first = std::ranges::find_if(bars, filled);
  if (first == bars.end()) return;
  const auto end = std::find_if(bars.rbegin(), bars.rend(), filled).base();
  const std::int64_t tallest = std::ranges::max(bars, {}, &Bar::count).count;
  print_heading(title);
  Table table({"", ">", ""});
  for (auto bar = first; bar != end; ++bar) {
    const std::string range = bar->below == Duration::max() ? readable(bar[-1].below) + " or more"
                              : bar->below == Duration(1)   ? "none"
                                                            : "under " + readable(bar->below);
    const auto length = static_cast<std::size_t>((bar->count * 40 + tallest - 1) / tallest);
    table.add({range, grouped(bar->count), {std::string(length, '#'), Style::cyan}});
  }
  table.print();
}

void print_readers(const Status& status) {
  if (status.readers.empty()) return;
  print_heading("Readers");
  Table table({"NAME", ">STEP", ">BEHIND"});
  for (const ReaderStatus& reader : status.readers) {
    table.add({name_of(reader.name), std::to_string(reader.step),
               grouped(std::max<Step>(status.last_step - reader.step, 0))});
  }
  table.print();
}

void print_warnings(const Status& status) {
  std::vector<std::string> warnings;
  warnings.reserve(status.restarts.size());
  for (const Restart& restart : status.restarts) warnings.push_back(sentence_of(restart));
  if (const std::int64_t more = status.restart_count - std::ssize(status.restarts); more > 0) {
    warnings.push_back(fmt::format("So it is with {}.", counted(more, "more sender")));
  }
  for (const KeyAhead& key : status.ahead) {
    warnings.push_back(
        fmt::format("The watermark of {} is ahead of the clock, at {}, held by event {}.",
                    name_of(key.key), rfc3339(key.time), key.holder));
  }
  if (const std::int64_t more = status.ahead_count - std::ssize(status.ahead); more > 0) {
    warnings.push_back(fmt::format("So it is with {}.", counted(more, "more watermark")));
  }
  for (const RuleStatus& rule : status.rules) {
    if (!is_stranded(rule)) continue;
    warnings.push_back(
        fmt::format("Rule '{}' is gone, and left {}: the last process to open the "
                    "store did not have it.",
                    name_of(rule.name), counted(pending_in(rule.verdicts), "pending verdict")));
  }
  if (status.due > 0) {
    warnings.push_back(
        fmt::format("Due, for a process that has the rules: {}.", counted(status.due, "verdict")));
  }
  if (status.erasure_pending) {
    warnings.emplace_back("Erased text may still be in the WAL. The next write clears it.");
  }
  if (!warnings.empty()) print_heading("Attention");
  for (const std::string& warning : warnings) print_line("  " + paint(Style::yellow, warning));
}

void print_advice(const Call& call, const Status& status) {
  Advice advice;
  const auto explain = [&](const std::vector<Record>& records, const std::string& purpose) {
    if (records.empty()) return;
    advice.add(call.suggest("explain", std::to_string(records.front().ordinal)), purpose);
  };
  if (!status.restarts.empty()) advise(advice, call, status.restarts.front());
  if (!status.ahead.empty()) {
    advice.add(suggest_for_key(call, "reset", status.ahead.front().key), "if that time is wrong");
  }
  explain(status.parked, "why it is parked");
  explain(status.oldest_waits, "what the oldest wait lacks");
  const auto missing = std::ranges::find(status.gaps, false, &Gap::skipped);
  if (missing != status.gaps.end()) {
    advice.add(suggest_for_key(call, "skip", missing->key),
               "go on without " + numbers_of(*missing));
  }
  if (std::ranges::count(status.parked, Reason::error, &Record::reason) > 0) {
    advice.add(call.suggest("retry", "--reason error"), "once the handler is mended");
  }
  for (const RuleStatus& rule : status.rules) {
    if (!is_stranded(rule)) continue;
    advice.add(call.suggest("discard", rule_option(rule.name)), "if that rule will not come back");
  }
  if (status.due > 0) advice.add(call.suggest("tick", "--rules FILE"), "or start the app");
  advice.print();
}

void print_status(const Call& call, const Status& status, Time now) {
  std::string gone;
  if (status.pruned > 0) gone += " and " + grouped(status.pruned) + " pruned";
  if (status.forgotten > 0) gone += " and " + grouped(status.forgotten) + " forgotten or dropped";
  print_line(fmt::format("{}: {}{}, format {}", paint(Style::bold, printable(call.text("DB"))),
                         counted(status.events, "event"), gone, status.format));
  print_counts(status);
  print_records("Oldest waits", status.oldest_waits,
                status.verdicts[Verdict::waiting] + status.verdicts[Verdict::delayed], now);
  print_records("Parked", status.parked, status.verdicts[Verdict::parked], now);
  print_gaps(status.gaps, status.gap_count);
  if (status.more_gaps)
    print_line("  More sequences are stalled than were counted: inorder_gaps has them all.");
  print_records("Ties", status.ties, status.tie_count, now);
  print_chart("Lateness: how far behind its key's watermark each event came", status.lateness);
  print_chart("Waits: how long each event that was put off took to settle", status.waits);
  print_readers(status);
  print_warnings(status);
  print_advice(call, status);
}

Json json_of(const Status& status) {
  const auto bar_json = [](const Bar& bar) {
    const bool last = bar.below == Duration::max();
    return Json()
        .add("below_ns", last ? std::nullopt : std::optional(bar.below.count()))
        .add("count", bar.count);
  };
  const auto rule_json = [](const RuleStatus& rule) {
    return Json().add_or_null("name", rule.name).add("gone", rule.gone).add_counts(rule.verdicts);
  };
  const auto ahead_json = [](const KeyAhead& key) {
    return Json().add("key", key.key).add("time", key.time).add_or_null("ordinal", key.holder);
  };
  const auto reader_json = [](const ReaderStatus& reader) {
    return Json().add("name", reader.name).add("step", reader.step);
  };
  return Json()
      .add("format", status.format)
      .add("events", status.events)
      .add("last_ordinal", status.last_ordinal)
      .add("last_step", status.last_step)
      .add("verdicts", Json().add_counts(status.verdicts))
      .raw("rules", json_array(status.rules, rule_json))
      .add("due", status.due)
      .raw("oldest_waits", cli::json_of(status.oldest_waits))
      .raw("parked", cli::json_of(status.parked))
      .raw("gaps", cli::json_of(status.gaps))
      .add("gap_count", status.gap_count)
      .add("more_gaps", status.more_gaps)
      .raw("ties", cli::json_of(status.ties))
      .add("tie_count", status.tie_count)
      .raw("lateness", json_array(status.lateness, bar_json))
      .raw("waits", json_array(status.waits, bar_json))
      .raw("readers", json_array(status.readers, reader_json))
      .add("erasure_pending", status.erasure_pending)
      .raw("restarts", cli::json_of(status.restarts))
      .add("restart_count", status.restart_count)
      .raw("ahead", json_array(status.ahead, ahead_json))
      .add("ahead_count", status.ahead_count);
}

/// A sentence for each thing that will not mend itself.
std::vector<std::string> problems_of(const Status& status, Time now,
                                     std::optional<Duration> max_wait) {
  std::vector<std::string> problems;
  if (const std::int64_t parked = status.verdicts[Verdict::parked]; parked > 0) {
    problems.push_back(counted(parked, "verdict") + " parked");
  }
  if (status.restart_count > 0)
    problems.push_back(counted(status.restart_count, "sender") + " restarted");
  for (const RuleStatus& rule : status.rules) {
    if (!is_stranded(rule)) continue;
    problems.push_back(fmt::format("rule '{}' is gone, and left {}", name_of(rule.name),
                                   counted(pending_in(rule.verdicts), "pending verdict")));
  }
  if (const Duration wait = oldest_wait(status, now); max_wait && wait > *max_wait) {
    problems.push_back(fmt::format("an event has waited for {}", readable(wait)));
  }
  return problems;
}

Exit run_status(const Call& call) {
  if (call.has("--max-wait") && !call.has("--check")) refuse("--max-wait needs --check");
  if (call.has("--prometheus") && call.json()) refuse("give either --prometheus or --json");
  const std::optional<Duration> max_wait = call.duration("--max-wait");
  const auto limit = static_cast<std::size_t>(call.number("--limit").value_or(10));
  const Time now = call.now();
  const Status status =
      open_view(call).read([&](Reader& reader) { return reader.status(now, limit); }).value();
  const std::vector<std::string> problems = problems_of(status, now, max_wait);
  if (call.json()) {
    print_line(json_of(status).raw("problems", json_array(problems, json_string)));
  } else if (call.has("--prometheus")) {
    print(prometheus_text(status, now, file_named(call.text("DB"))));
  } else {
    print_status(call, status, now);
  }
  if (!call.has("--check")) return Exit::done;
  flush_output();
  for (const std::string& problem : problems) warn("a person is needed: " + problem);
  return problems.empty() ? Exit::done : Exit::attention;
}

}  // namespace

Command status_command() {
  return {
      .name = "status",
      .summary = "Show counts, waits, gaps, ties, parked events and lateness",
      .details = "It only looks, and works on any store while its app runs.",
      .examples = {"inorder status app.db", "inorder status app.db --check --max-wait 1h"},
      .arguments = {db_argument(),
                    {"--limit", "N", "The most rows in each list (10)"},
                    {"--check", "", "Exit with 1 if something is parked, or its rule has gone"},
                    {"--max-wait", "DURATION", "With --check: also if a wait is longer than this"},
                    {"--prometheus", "", "Print metrics in the Prometheus text format"}},
      .run = run_status};
}

}  // namespace inorder::cli
