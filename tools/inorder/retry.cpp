#include "action.hpp"

namespace inorder::cli {

Command retry_command() {
  return {.name = "retry",
          .summary = "Decide parked or delayed events again",
          .details =
              "Their retries are restored, and a conflict or a late event then runs.\n"
              "Without --rules the work is left due for the app.",
          .examples = {"inorder retry app.db 1042 --rules rules.toml",
                       "inorder retry app.db --rule outcome --reason error"},
          .arguments = selection_arguments(),
          .run = [](const Call& call) {
            return act_on_selection(call, &Batch::retry, "retried", "parked or delayed");
          }};
}

}  // namespace inorder::cli
