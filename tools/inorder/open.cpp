#include "open.hpp"

#include <algorithm>
#include <memory>

#include "inorder/migrate.hpp"
#include "os/files.hpp"
#include "os/signals.hpp"
#include "output.hpp"
#include "text.hpp"

namespace inorder::cli {

std::filesystem::path file_named(const std::string& name) {
  return os::path_of(name == ":memory:" || name.starts_with("file:") ? "./" + name : name);
}

Options options_for(const Call& call) {
  Options options;
  options.create = false;
  if (call.has("--now")) options.clock = [now = call.now()] { return now; };
  options.stop = [] { return os::stop_signal() != 0; };
  options.on_migrating = [line = std::make_shared<ProgressLine>("Upgrading")](
                             std::int64_t done, std::int64_t total) { line->update(done, total); };
  return options;
}

RulesFile rules_for(const Call& call, const std::filesystem::path& database) {
  return load_rules(file_named(call.text("--rules")), {database, options_for(call)}).value();
}

View open_view(const Call& call) { return View::open(file_named(call.text("DB"))).value(); }

Store open_upgrading(const Call& call, Rules rules, Options options) {
  return Store::open(file_named(call.text("DB")), std::move(rules), std::move(options)).value();
}

Store open_store(const Call& call, std::function<void(const Receipt&)> on_commit) {
  const std::filesystem::path file = file_named(call.text("DB"));
  Rules rules;
  Options options = options_for(call);
  if (call.has("--rules")) {
    RulesFile loaded = rules_for(call, file);
    rules = std::move(loaded.rules);
    options = std::move(loaded.options);
  }
  const auto is_missing = [](const MigrationStep& step) { return !step.applied_at; };
  if (std::ranges::any_of(migrate(file, options, MigrateMode::status).value().steps, is_missing)) {
    const std::string rules_option =
        call.has("--rules") ? "--rules " + shell_word(call.text("--rules")) : "";
    throw Exception(Code::migration, call.text("DB") + " needs an upgrade, so first run: " +
                                         call.suggest("migrate", rules_option));
  }
  if (!call.has("--rules")) rules = open_view(call).read(rules_for_upkeep).value();
  options.on_commit = std::move(on_commit);
  return Store::open(file, std::move(rules), std::move(options)).value();
}

void require_known_rule(const Call& call) {
  if (!call.has("--rule")) return;
  const auto status = [&](Reader& reader) { return reader.status(call.now(), 0); };
  std::string known;
  for (const Status found = open_view(call).read(status).value();
       const RuleStatus& rule : found.rules) {
    if (rule.name == call.text("--rule")) return;
    known += (known.empty() ? "" : ", ") + rule.name;
  }
  refuse("the store has no rule '" + call.text("--rule") + "'" +
         (known.empty() ? "" : ": it has " + known));
}

}  // namespace inorder::cli
