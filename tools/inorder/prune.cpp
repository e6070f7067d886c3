#include "json.hpp"
#include "open.hpp"
#include "output.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

Exit run_prune(const Call& call) {
  const Retention ages{call.duration("--older-than"), call.duration("--ids-older-than")};
  Store store = open_store(call);
  ProgressLine progress("Pruning");
  const Pruned pruned = store.prune(ages, progress.callback()).value();
  if (call.json()) {
    print_line(Json().add("events", pruned.events).add("ids", pruned.ids));
  } else {
    print_line("Pruned " + counted(pruned.events, "event") +
               (ages.ids ? " and forgot " + counted(pruned.ids, "id") : "") + ".");
  }
  return Exit::done;
}

}  // namespace

Command prune_command() {
  return {.name = "prune",
          .summary = "Remove old settled events",
          .details =
              "It keeps watermarks and their holders, pending events and what a cursor has not\n"
              "read. The app can write between its steps. The space is used again; the file\n"
              "does not shrink.",
          .examples = {"inorder prune app.db --older-than 30d --ids-older-than 90d"},
          .arguments = {db_argument(),
                        {"--older-than", "AGE", "Such as 12h or 30d", true},
                        {"--ids-older-than", "AGE", "Also forget ids: a redelivery is then new"}},
          .run = run_prune};
}

}  // namespace inorder::cli
