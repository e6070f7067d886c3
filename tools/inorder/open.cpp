#include "open.hpp"

namespace inorder::cli {

std::filesystem::path file_named(const std::string& name) {
  return name == ":memory:" || name.starts_with("file:") ? "./" + name : name;
}

Options options_for(const Call& call) {
  Options options;
  options.create = false;
  if (call.has("--now")) options.clock = [now = call.now()] { return now; };
  return options;
}

RulesFile rules_for(const Call& call, const std::filesystem::path& database) {
  return load_rules(call.text("--rules"), {database, options_for(call)}).value();
}

View open_view(const Call& call) { return View::open(file_named(call.text("DB"))).value(); }

}  // namespace inorder::cli
