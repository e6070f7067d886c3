#include <fmt/format.h>
#include <sqlite3.h>

#include <CLI/CLI.hpp>
#include <map>

#include "inorder/result.hpp"
#include "suite.hpp"
#include "support/temp_dir.hpp"

namespace inorder::bench {

std::string Suite::at_least(double figure, double target) {
  misses += figure >= target ? 0 : 1;
  return fmt::format("{} {}", figure >= target ? "meets" : "MISSES", target);
}

std::string Suite::at_most(double figure, double target) {
  misses += figure <= target ? 0 : 1;
  return fmt::format("{} {}", figure <= target ? "within" : "MISSES", target);
}

namespace {

int run(int argc, char** argv) {
  const std::map<std::string, void (*)(Suite&)> groups{
      {"batched", compare_batched}, {"single", compare_single}, {"unusual", compare_unusual},
      {"long", time_long_log},      {"shapes", time_shapes},    {"operations", time_operations},
      {"checker", time_checker},    {"years", time_years},      {"features", time_features}};
  std::vector<std::string> chosen{"batched",    "single",  "unusual", "long",    "shapes",
                                  "operations", "checker", "years",   "features"};
  Suite suite;

  CLI::App app(
      "Times inorder beside hand-made code, in a folder under TMPDIR. It needs 10 GB there.");
  app.add_option("groups", chosen, "The groups of cases to run")
      ->check(CLI::IsMember(groups))
      ->capture_default_str();
  app.add_option("--scale", suite.scale, "Multiplies every size")->check(CLI::PositiveNumber);
  app.add_option("--rounds", suite.rounds, "How often each side of a comparison runs");
  app.add_option("--only", suite.only, "Runs the comparisons whose titles hold this text");
  app.add_option("--side", suite.sides, "Runs only these sides, with ratios to the first")
      ->allow_extra_args(false);
  CLI11_PARSE(app, argc, argv);

  const test::TempDir folder;
  suite.folder = folder.path();
  fmt::print("SQLite {}, in {}\n", sqlite3_libversion(), suite.folder.string());
  for (const std::string& name : chosen) groups.at(name)(suite);
  fmt::print("\n{} targets missed\n", suite.misses);
  return 0;
}

}  // namespace
}  // namespace inorder::bench

int main(int argc, char** argv) {
  const auto status = inorder::attempt([&] { return inorder::bench::run(argc, argv); });
  if (!status) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status ? status.assume_value() : 1;
}
