#include "removal.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <vector>

#include "open.hpp"
#include "os/files.hpp"
#include "output.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

/// The files beside the store whose names begin with its own, less those that belong to it.
std::vector<std::string> copies_beside(const std::filesystem::path& store) {
  namespace fs = std::filesystem;
  constexpr std::array<std::string_view, 5> own{"", "-wal", "-shm", "-journal", "-handler"};
  // SQLite follows a link, so copies may lie beside either name.
  const fs::path typed = fs::canonical(fs::absolute(store).parent_path()) / store.filename();
  std::set<std::string> copies;
  for (const fs::path& file : {typed, fs::canonical(store)}) {
    const std::string stem = os::utf8(file.filename());
    std::error_code unreadable;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(file.parent_path(), unreadable)) {
      const std::string name = os::utf8(entry.path().filename());
      if (!name.starts_with(stem) || std::ranges::count(own, name.substr(stem.size())) > 0 ||
          !entry.is_regular_file(unreadable) || fs::equivalent(entry, store, unreadable)) {
        continue;
      }
      copies.insert(os::utf8(fs::proximate(entry)));
    }
  }
  return {copies.begin(), copies.end()};
}

/// The first name that the store knows of which `test` holds. In that, `?1` is the text given.
std::optional<std::string> name_where(Reader& reader, std::string_view test,
                                      const std::string& text) {
  const std::vector<Row> found = reader.query(
      "SELECT name FROM (SELECT key AS name FROM inorder_watermarks"
      " UNION ALL SELECT waits_for FROM inorder_pending"
      " UNION ALL SELECT name FROM inorder_positions"
      " UNION ALL SELECT key FROM inorder_actions WHERE action = 'erase' AND detail NOT LIKE '0 %'"
      " UNION ALL SELECT key FROM inorder_verdicts) WHERE name <> '' AND " +
          std::string(test) + " LIMIT 1",
      text);
  return found.empty() ? std::nullopt : std::optional(found.front().text(0));
}

constexpr std::string_view starts_so = "instr(name, ?1) = 1";

/// The start of a stored key that a prefix, typed without its escapes, stands for.
std::string stored_start(const std::string& key, const std::string& typed) {
  auto left = std::ssize(typed) - std::ranges::count(typed, '\\');
  const auto is_past = [&](char c) { return left == 0 || (left -= c == '\\' ? 0 : 1) < 0; };
  return {key.begin(), std::ranges::find_if(key, is_past)};
}

std::string likely_call(const Call& call, Reader& reader, std::string_view verb) {
  const std::string typed = call.text("KEY");
  const auto suggest = [&](const std::string& key, bool is_prefix) {
    return call.suggest(verb, std::string(is_prefix ? "--prefix " : "") +
                                  (key.starts_with('-') ? "-- " : "") + shell_word(key));
  };
  const std::string loose_name = R"(lower(replace(name, '\', '')))";
  const std::string loose_text = R"(lower(replace(?1, '\', '')))";
  if (call.has("--prefix")) {
    const auto key = name_where(reader, "instr(" + loose_name + ", " + loose_text + ") = 1", typed);
    return key ? suggest(stored_start(*key, typed), true) : "";
  }
  const std::string whole = "trim(" + loose_text + ")";
  const std::string same = loose_name + " = " + whole;
  const std::string ends_so =
      "substr(" + loose_name + ", -1 - length(" + whole + ")) = ':' || " + whole;
  for (const std::string& test : {same, ends_so}) {
    if (const auto key = name_where(reader, test, typed)) return suggest(*key, false);
  }
  const std::string prefix = typed.ends_with(':') ? typed : typed + ':';
  return name_where(reader, starts_so, prefix) ? suggest(prefix, true) : "";
}

/// The values that a key was built from: its parts after the first word, less their escapes.
std::vector<std::string> values_in(std::string_view key) {
  std::vector<std::string> parts(1);
  for (std::size_t at = 0; at < key.size(); ++at) {
    if (key[at] == ':') {
      parts.emplace_back();
    } else {
      parts.back() += key[key[at] == '\\' && at + 1 < key.size() ? ++at : at];
    }
  }
  if (parts.size() > 1) parts.erase(parts.begin());
  std::erase(parts, "");
  return parts;
}

/// The events that no rule took, and that hold each of a key's values. Only a person can tell
/// whether they are about the same thing.
std::vector<Row> keyless_events_with(const Call& call, Reader& reader) {
  const std::vector<std::string> values = values_in(call.text("KEY"));
  if (values.empty()) return {};
  return reader.query(
      "SELECT ordinal FROM (SELECT ordinal, CAST(payload AS TEXT) AS text FROM inorder_keyless"
      "  CROSS JOIN inorder_log USING (ordinal) WHERE NOT erased)"
      " WHERE NOT EXISTS (SELECT 1 FROM json_each(?) part WHERE NOT iif(json_valid(text),"
      "  (SELECT count(*) FROM json_tree(text) WHERE CAST(atom AS TEXT) = part.value),"
      "  instr(text, part.value))) ORDER BY ordinal",
      json_array(values, json_string));
}

void name_keyless(const Call& call, const std::vector<Row>& events) {
  constexpr std::size_t most_named = 10;
  if (events.empty()) return;
  std::string message = "no rule gave a key to " + counted(std::ssize(events), "event") +
                        " with the same values. If one is about the same thing, erase it too:";
  for (std::size_t at = 0; at < std::min(events.size(), most_named); ++at)
    message += "\n" + call.suggest("erase", "--ordinal " + events[at].text(0));
  if (events.size() > most_named) message += "\nand so on: --json lists them all";
  warn(message);
}

}  // namespace

Argument prefix_argument() { return {"--prefix", "", "Take every key that starts with KEY"}; }

bool has_key(const Call& call, Reader& reader) {
  const std::string key = call.text("KEY");
  if (call.has("--prefix")) return name_where(reader, starts_so, key).has_value();
  return reader.watermark(key) || !reader.waiting_for(key, 1).empty() ||
         name_where(reader, "name = ?1", key);
}

void refuse_unknown_key(const Call& call, Reader& reader, std::string_view verb) {
  const std::string likely = likely_call(call, reader, verb);
  refuse("the store has no key " + std::string(call.has("--prefix") ? "that starts with " : "") +
         shell_word(call.text("KEY")) + ", so nothing was changed" +
         (likely.empty() ? "" : "\ndid you mean: " + likely));
}

Exit act_and_name_copies(const Call& call, Store& store, bool by_key,
                         const std::function<Outcome(Batch&)>& action) {
  const std::vector<std::string> copies = copies_beside(file_named(call.text("DB")));
  std::vector<Row> keyless;
  const Exit status = act(call, store, [&](Batch& batch) {
    Outcome outcome = action(batch);
    if (by_key) keyless = keyless_events_with(call, batch);
    outcome.json.raw("copies", json_array(copies, json_string))
        .raw("keyless", json_array(keyless, [](const Row& row) { return row.text(0); }));
    return outcome;
  });
  name_keyless(call, keyless);
  if (copies.empty()) return status;
  std::string message =
      "these copies beside the store may still hold the text, so delete or replace them:";
  for (const std::string& copy : copies) message += "\n" + printable(copy);
  warn(message);
  return Exit::attention;
}

}  // namespace inorder::cli
