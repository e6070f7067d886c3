#include "action.hpp"
#include "describe.hpp"

namespace inorder::cli {

namespace {

Exit run_skip(const Call& call) {
  return act(call, [&](Batch& batch) {
    const Gap gap = batch.skip(call.text("KEY"));
    return Outcome{"Skipped " + numbers_of(gap) + " of " + name_of(gap.key) + ".",
                   Json().add("skipped", cli::json_of(gap)), true};
  });
}

}  // namespace

Command skip_command() {
  return {.name = "skip",
          .summary = "Pass a sequence's lowest gap",
          .details =
              "What waited behind the gap becomes due. A skipped number that comes after all\n"
              "is late.",
          .examples = {"inorder skip app.db sensor:7 --rules rules.toml"},
          .arguments = {db_argument(), key_argument(), rules_argument(false)},
          .run = run_skip};
}

}  // namespace inorder::cli
