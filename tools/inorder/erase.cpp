#include "action.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

Exit run_erase(const Call& call) {
  return act(call, [&](Batch& batch) {
    const std::string key = call.text("KEY");
    const std::int64_t count = call.has("--prefix") ? batch.erase_prefix(key) : batch.erase(key);
    return Outcome{count == 0 ? "Erased nothing: no event with a payload has or needs such a key."
                              : "Erased " + counted(count, "event") + ".",
                   Json().add("erased", count)};
  });
}

}  // namespace

Command erase_command() {
  return {.name = "erase",
          .summary = "Blank, for good, the payloads of events that have or need a key",
          .details =
              "Keys and ids stay, so a redelivery does not bring the text back. Pending events\n"
              "are discarded. The app's own tables and earlier backups are not touched.",
          .examples = {"inorder erase app.db message:c1:1002",
                       "inorder erase app.db --prefix message:c1:"},
          .arguments = {db_argument(),
                        key_argument(),
                        {"--prefix", "", "Take every key that starts with KEY"},
                        rules_argument(false)},
          .run = run_erase};
}

}  // namespace inorder::cli
