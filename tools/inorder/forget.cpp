#include "open.hpp"
#include "removal.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

Exit run_forget(const Call& call) {
  Store store = open_store(call);
  const bool known = store.read([&](Reader& reader) { return has_key(call, reader); }).value();
  return act_and_name_copies(call, store, true, [&](Batch& batch) {
    const std::string key = call.text("KEY");
    const bool is_prefix = call.has("--prefix");
    const std::int64_t count = is_prefix ? batch.forget_prefix(key) : batch.forget(key);
    if (count == 0 && !known) refuse_unknown_key(call, batch, "forget");
    return Outcome{std::string(is_prefix ? "Forgot those keys" : "Forgot the key") + " and " +
                       counted(count, "event") + ".",
                   Json().add("forgotten", count)};
  });
}

}  // namespace

Command forget_command() {
  return {.name = "forget",
          .summary = "Remove a key with its events, ids and position, as for logging out",
          .details =
              "Unlike `erase` it leaves no trace, so the same events can run again. The app's\n"
              "own tables and earlier backups are not touched: it names the copies that it sees\n"
              "beside the store, and then exits with 1.",
          .examples = {"inorder forget app.db --prefix account:ann:"},
          .arguments = {db_argument(), key_argument(), prefix_argument(), rules_argument(false)},
          .run = run_forget};
}

}  // namespace inorder::cli
