#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inorder/event.hpp"
#include "inorder/json_input.hpp"
#include "inorder/options.hpp"
#include "inorder/reader.hpp"
#include "inorder/result.hpp"
#include "inorder/rules.hpp"

namespace inorder {

/// One `[[source]]` table, as written. The program that listens to the source checks its settings.
struct SourceTable {
  struct Setting {
    std::string text{};  ///< A whole number or a boolean is written out. Empty for a table.
    bool is_table = false;
    std::map<std::string, std::string> table{};
    std::size_t line = 0;
  };

  std::map<std::string, Setting, std::less<>> settings{};
  std::size_t line = 0;
};

/// What a rules file holds. Link `inorder::rules_file`.
///
///     auto file = inorder::load_rules("rules.toml", {.database = "app.db"}).value();
///     auto store = inorder::Store::open("app.db", file.rules, file.options).value();
///     store.ingest(file.events.read(json).value()).value();
struct RulesFile {
  Rules rules;      ///< They may be copied, and given to any number of stores.
  Options options;  ///< Those of the `RulesContext`, with the file's migrations, keep and limits.
  EventFormat events;                ///< Turns JSON into events for these rules.
  std::optional<Duration> linger{};  ///< How long to gather events for one group commit.
  std::vector<SourceTable> sources{};
};

/// What a rules file's SQL is checked against, besides its own migrations.
struct RulesContext {
  /// If this file exists, its tables count. It is only read.
  std::filesystem::path database{};

  /// The functions that `on_open` adds count. `migrations` count if the rules file has none.
  Options options{};
};

/// Reads and checks a rules file. A mistake in it is `Code::bad_rules`, with the line, the text at
/// fault and the likely fix; so is a rules file that cannot be read. Any other code is about the
/// database.
Result<RulesFile> load_rules(const std::filesystem::path& file, const RulesContext& context = {});

/// The same from text. `name` stands in messages, and a folder of migrations is relative to it.
Result<RulesFile> parse_rules(std::string_view text, const RulesContext& context = {},
                              const std::filesystem::path& name = "rules");

/// For pruning or repairing a store without its rules file. It has no rule, but compares events as
/// that file does, so that a pruned event is still known with its members in another order.
Rules rules_for_upkeep(Reader& store);

/// Reads RFC 3339 and its everyday spellings, or a Unix time whose size gives its unit.
Result<Time> parse_time(std::string_view text);

/// Reads `250ms`, `5s`, `10m`, `2h`, `30d` and the like. Zero is allowed; a minus sign is not.
Result<Duration> parse_duration(std::string_view text);

}  // namespace inorder
