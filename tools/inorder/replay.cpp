#include <fmt/core.h>

#include "action.hpp"
#include "describe.hpp"
#include "inorder/replay_into.hpp"
#include "open.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

Exit into_new_file(const Call& call) {
  const std::filesystem::path file = file_named(call.text("--into"));
  View from = open_view(call);
  const RulesFile loaded = rules_for(call, {});
  ProgressLine progress("Replaying");
  const Replayed replayed =
      replay_into(from, file, loaded.rules, loaded.options, progress.callback()).value();
  if (call.json()) {
    print_line(Json()
                   .add("replayed", replayed.events)
                   .add("left_out", replayed.left_out)
                   .add("verdicts", Json().add_counts(replayed.verdicts)));
  } else {
    const std::string verdicts = verdict_list(replayed.verdicts);
    print_line(fmt::format("Replayed {} into {}{}{}.", counted(replayed.events, "event"),
                           printable(call.text("--into")), verdicts.empty() ? "" : ": ", verdicts));
    if (replayed.left_out > 0) {
      print_line(fmt::format("Left out {}: erased, discarded or, by these rules, a duplicate.",
                             counted(replayed.left_out, "event")));
    }
  }
  return replayed.verdicts[Verdict::parked] > 0 ? Exit::attention : Exit::done;
}

Exit run_replay(const Call& call) {
  if (call.has("--into") == call.has("--rule")) refuse("give either --rule NAME or --into NEW");
  if (call.has("--into")) return into_new_file(call);
  const std::string rule = call.text("--rule");
  Tally tally;
  Store store = open_store(call, [&](const Receipt& receipt) { tally.add(receipt); });
  ProgressLine progress("Replaying");
  const std::int64_t count = must_exist(store.replay(rule, progress.callback()));
  return report(call,
                {fmt::format("Rule '{}' took {}.", name_of(rule), counted(count, "event")),
                 Json().add("replayed", count)},
                tally);
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .summary = "Offer logged events to a new rule, or ingest them into a new file",
          .details =
              "A rule is offered only what it has not seen, so a replay can be stopped and run\n"
              "again. --into needs a log that was never pruned, and only reads DB.",
          .examples = {"inorder replay app.db --rules rules.toml --rule refund",
                       "inorder replay app.db --rules rules.toml --into rebuilt.db"},
          .arguments = {db_argument(),
                        rules_argument(true),
                        {"--rule", "NAME", "The rule to offer them to"},
                        {"--into", "NEW", "Run every rule on the whole log, in this new file"}},
          .run = run_replay};
}

}  // namespace inorder::cli
