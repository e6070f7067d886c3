#include "action.hpp"

namespace inorder::cli {

Command discard_command() {
  return {
      .name = "discard",
      .summary = "Give up waiting, delayed or parked events",
      .details = "They stay in the log, and never run. A number in a sequence counts as skipped.",
      .examples = {"inorder discard app.db 1042", "inorder discard app.db --reason invalid"},
      .arguments = selection_arguments(),
      .run = [](const Call& call) {
        return act_on_selection(call, &Batch::discard, "discarded", "pending");
      }};
}

}  // namespace inorder::cli
