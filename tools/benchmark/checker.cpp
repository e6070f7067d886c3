// The checker on the bugs that the tests plant, through the command.

#include <fmt/format.h>

#include "suite.hpp"
#include "support/planted.hpp"
#include "support/process.hpp"
#include "support/temp_dir.hpp"

namespace inorder::bench {

void time_checker(Suite& suite) {
  const std::filesystem::path rules = suite.folder / "planted.toml";
  const auto seconds_for = [&](const std::string& text, const std::string& events, int status) {
    test::write_file(rules, text);
    Cost cost;
    cost.time([&] {
      const test::Finished done =
          test::run({INORDER_COMMAND, "check", "--rules", rules, "-"}, events);
      if (done.status != status)
        throw std::runtime_error("check gave a wrong answer:\n" + done.out + done.err);
    });
    return cost.seconds;
  };

  fmt::print("\n{:<50}{:>9}{:>9}\n", "check of 1,000 events, s", "mended", "planted");
  for (const test::PlantedBug& bug : test::planted_bugs) {
    const std::string events = fmt::format("{}\n", fmt::join(bug.events(), "\n"));
    const double found = seconds_for(bug.rules(), events, 1);
    fmt::print("  {:<48}{:>9.2f}{:>9.2f}  {}\n", bug.name,
               seconds_for(bug.mended_rules(), events, 0), found, suite.at_most(found, 10));
  }
}

}  // namespace inorder::bench
