#include <fmt/core.h>

#include <algorithm>

#include "action.hpp"
#include "describe.hpp"
#include "inorder/replay_into.hpp"
#include "inorder/rules_file.hpp"
#include "open.hpp"
#include "table.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

bool has_fewer_rows(const RebuiltTable& table) { return table.rows_after < table.rows_before; }

Json json_of_table(const RebuiltTable& table) {
  return Json()
      .add("name", table.name)
      .add("copied", table.copied)
      .add("rows_before", table.rows_before)
      .add("rows_after", table.rows_after);
}

void print_rebuild(const Call& call, const Replayed& replayed) {
  const std::string verdicts = verdict_list(replayed.verdicts);
  print_line(fmt::format("Replayed {} into {}{}{}.", counted(replayed.events, "event"),
                         printable(call.text("--into")), verdicts.empty() ? "" : ": ", verdicts));
  if (replayed.left_out > 0) {
    print_line(fmt::format("Left out {}: erased, discarded or, by these rules, a duplicate.",
                           counted(replayed.left_out, "event")));
  }
  Table rows({"table", ">rows before", ">rows after", ""});
  for (const RebuiltTable& table : replayed.tables) {
    const char* remark = has_fewer_rows(table) ? "fewer" : "";
    rows.add({printable(table.name), grouped(table.rows_before), grouped(table.rows_after),
              table.copied ? "copied: no handler writes it" : remark});
  }
  if (!replayed.tables.empty()) rows.print();
  if (std::ranges::any_of(replayed.tables, has_fewer_rows))
    print_line("Rows that no handler wrote, or whose event was erased, cannot be rebuilt.");
  const std::string rest =
      shell_word(call.text("--into")) + " --rules " + shell_word(call.text("--rules"));
  print_line("To put it in place: " + paint(Style::cyan, call.suggest("restore", rest)));
}

Exit into_new_file(const Call& call) {
  const std::filesystem::path file = file_named(call.text("--into"));
  View from = open_view(call);
  // The rules may use tables that the app made by itself, or come with migrations that were mended.
  const Result<RulesFile> beside =
      attempt([&] { return rules_for(call, file_named(call.text("DB"))); });
  const bool has_other_migrations = !beside && beside.error().code != Code::bad_rules;
  const RulesFile loaded = has_other_migrations ? rules_for(call, {}) : beside.value();
  const Replayed replayed = [&] {
    ProgressLine progress("Replaying");
    return replay_into(from, file, loaded.rules, loaded.options, progress.callback()).value();
  }();
  if (call.json()) {
    print_line(Json()
                   .add("replayed", replayed.events)
                   .add("left_out", replayed.left_out)
                   .add("verdicts", Json().add_counts(replayed.verdicts))
                   .raw("tables", json_array(replayed.tables, json_of_table)));
  } else {
    print_rebuild(call, replayed);
  }
  const bool needs_a_look = replayed.verdicts[Verdict::parked] > 0 ||
                            std::ranges::any_of(replayed.tables, has_fewer_rows);
  return needs_a_look ? Exit::attention : Exit::done;
}

Time since_of(const Call& call) {
  if (!call.has("--since")) return Time::min();
  const Result<Time> since = parse_time(call.text("--since"));
  if (!since) refuse("--since: " + since.error().message);
  return since.value();
}

Exit to_one_rule(const Call& call) {
  const std::string rule = call.text("--rule");
  const bool again = call.has("--again");
  const Time since = since_of(call);
  Tally tally;
  Store store = open_store(call, [&](const Receipt& receipt) { tally.add(receipt); });
  Result<std::int64_t> replayed = [&] {
    ProgressLine progress("Replaying");
    if (again) return store.replay_again(rule, since, progress.callback());
    return store.replay(rule, progress.callback(),
                        call.has("--rerun") ? Rerun::allow : Rerun::refuse);
  }();
  if (again && !replayed && replayed.error().code == Code::failed) {
    warn(replayed.error().message);
    return Exit::attention;
  }
  const std::int64_t count = must_exist(std::move(replayed));
  const Status status =
      store.read([&](Reader& reader) { return reader.status(call.now(), 0); }).value();
  const std::int64_t gone = status.pruned;
  std::string sentence = fmt::format("Rule '{}' {} {}.", name_of(rule),
                                     again ? "ran again on" : "took", counted(count, "event"));
  if (gone > 0)
    sentence += fmt::format(" The log was pruned, and no longer has {}.", counted(gone, "event"));
  return report(call, {sentence, Json().add("replayed", count).add("pruned", gone)}, tally);
}

Exit run_replay(const Call& call) {
  if (call.has("--into") == call.has("--rule")) refuse("give either --rule NAME or --into NEW");
  if (call.has("--since") && !call.has("--again")) refuse("--since goes with --again");
  if (call.has("--again") && call.has("--rerun")) refuse("give either --again or --rerun");
  if (call.has("--rule")) return to_one_rule(call);
  if (call.has("--again") || call.has("--rerun")) refuse("--again and --rerun go with --rule");
  return into_new_file(call);
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .summary = "Offer logged events to a rule, or rebuild the store in a new file",
          .details =
              "A rule is offered only what it has not seen, so a replay can be stopped and run\n"
              "again. --again runs a mended handler a second time on what it has applied.\n"
              "--into needs a log that was never pruned, and only reads DB: see restore.",
          .examples = {"inorder replay app.db --rules rules.toml --rule refund",
                       "inorder replay app.db --rules rules.toml --rule price --again",
                       "inorder replay app.db --rules rules.toml --into rebuilt.db"},
          .arguments = {db_argument(),
                        rules_argument(true),
                        {"--rule", "NAME", "The rule to offer them to"},
                        {"--rerun", "", "Even those that a rule which has gone has run"},
                        {"--again", "", "Run its handler again on what it has applied"},
                        {"--since", "TIME", "With --again: only what it applied from then on"},
                        {"--into", "NEW", "Run every rule on the whole log, in this new file"}},
          .run = run_replay};
}

}  // namespace inorder::cli
