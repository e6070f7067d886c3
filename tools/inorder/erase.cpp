#include <charconv>

#include "open.hpp"
#include "removal.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

/// What `KEY` stands for.
struct Target {
  enum class Kind : std::uint8_t { key, unknown_key, ordinal, id };
  Kind kind = Kind::key;
  Ordinal ordinal = 0;
};

/// A key comes first, even if it is a number, so that no other event is erased in its place.
Target target_of(const Call& call, Reader& reader) {
  using enum Target::Kind;
  const std::string text = call.text("KEY");
  const bool as_key = call.has("--key") || call.has("--prefix");
  if (int{as_key} + int{call.has("--ordinal")} + int{call.has("--id")} > 1) {
    refuse("say only one of --key (or --prefix), --ordinal and --id");
  }
  if (call.has("--id")) return {id};
  if (call.has("--ordinal")) return {ordinal, call.number("KEY").value_or(0)};
  if (has_key(call, reader)) return {key};
  if (as_key) return {unknown_key};

  Ordinal number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_ordinal = std::to_string(number) == text && number > 0 && reader.event_at(number);
  const std::optional<Logged> by_id = reader.event_with_id(text);
  if (by_id && is_ordinal && by_id->ordinal != number) {
    refuse(text + " is an ordinal, and also the id of event " + std::to_string(by_id->ordinal) +
           ": say which is meant, with --ordinal or --id");
  }
  return by_id ? Target{id} : is_ordinal ? Target{ordinal, number} : Target{unknown_key};
}

std::int64_t erase_target(const Call& call, const Target& target, Batch& batch) {
  const std::string text = call.text("KEY");
  if (target.kind == Target::Kind::id) return batch.erase_id(text);
  if (target.kind == Target::Kind::ordinal) return batch.erase_event(target.ordinal);
  return call.has("--prefix") ? batch.erase_prefix(text) : batch.erase(text);
}

std::string erased_sentence(const Call& call, const Target& target, std::int64_t count) {
  if (count == 0) {
    return "Erased nothing: each such event is erased or pruned already, or is a pending "
           "tombstone.";
  }
  if (target.kind == Target::Kind::ordinal) return "Erased event " + call.text("KEY") + ".";
  return "Erased " + counted(count, "event") +
         (target.kind == Target::Kind::id ? " with that id." : ".");
}

Exit run_erase(const Call& call) {
  Store store = open_store(call);
  const Target target = store.read([&](Reader& reader) { return target_of(call, reader); }).value();
  return act_and_name_copies(call, store, target.kind == Target::Kind::key, [&](Batch& batch) {
    const std::int64_t count = erase_target(call, target, batch);
    if (count == 0 && target.kind == Target::Kind::unknown_key) {
      refuse_unknown_key(call, batch, "erase");
    }
    return Outcome{erased_sentence(call, target, count), Json().add("erased", count)};
  });
}

}  // namespace

Command erase_command() {
  return {.name = "erase",
          .summary = "Blank, for good, the payloads of events that have or need a key",
          .details =
              "Keys and ids stay, so a redelivery does not bring the text back. Pending events\n"
              "are discarded, except tombstones. The app's own tables and earlier backups are\n"
              "not touched: it names the copies that it sees beside the store, and then exits\n"
              "with 1. A key that the store never had ends it with 2.",
          .examples = {"inorder erase app.db message:c1:1002",
                       "inorder erase app.db --prefix message:c1:",
                       "inorder erase app.db --ordinal 1042"},
          .arguments = {db_argument(),
                        {"KEY", "", "A key or, failing that, an event's ordinal or id", true},
                        prefix_argument(),
                        {"--key", "", "Take KEY only as a key"},
                        {"--ordinal", "", "Take KEY as an event's place in the log"},
                        {"--id", "", "Take KEY as an event's id"},
                        rules_argument(false)},
          .run = run_erase};
}

}  // namespace inorder::cli
