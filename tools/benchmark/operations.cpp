// Each command and each public view, on a small store and on a large one.

#include <fmt/format.h>

#include <fstream>

#include "inorder/view.hpp"
#include "suite.hpp"
#include "with_library.hpp"

namespace inorder::bench {
namespace {

struct Operation {
  std::string name;
  std::vector<std::string> words;
  double most_growth = 0;               ///< Of its time, on a store a hundred times as large.
  std::function<void(Reader&)> read{};  ///< In place of a program: it opens a `View` for this.
};

/// In the order that they run: those that change the store come last.
std::vector<Operation> operations(const Suite& suite) {
  const std::string db = suite.database();
  const std::string rules = write_rules_file(suite.folder);
  const std::string one = suite.folder / "one.jsonl";
  std::ofstream(one) << encode("status", "one more", {"rare", 1'750'000'000'000, "new"}) << '\n';

  const auto command = [&](const std::string& name, std::vector<std::string> rest,
                           double most_growth = 0) {
    rest.insert(rest.begin(), {INORDER_COMMAND, name.substr(0, name.find(' ')), db});
    return Operation{name, std::move(rest), most_growth};
  };
  const auto view = [&](const char* name, const std::string& column) {
    const char* value = column == "key" ? "'status:user7'" : "77";
    return Operation{fmt::format("{} by {}", name, column),
                     {"sqlite3", "-readonly", db,
                      fmt::format("SELECT * FROM inorder_{} WHERE {} = {}", name, column, value)}};
  };
  const auto in_cpp = [](const char* name, std::function<void(Reader&)> read) {
    return Operation{std::string("C++: ") + name, {}, 3, std::move(read)};
  };
  return {
      command("ingest one event", {"--rules", rules, one}, 3),
      command("tick", {"--rules", rules}),
      command("status", {}, 3),
      command("explain a key", {"status:user7"}, 3),
      command("explain an ordinal", {"77"}, 3),
      command("explain an id", {"one more", "--id"}, 3),
      in_cpp("status", [](Reader& store) { store.status(std::chrono::system_clock::now()); }),
      in_cpp("explain a key of one event", [](Reader& store) { store.explain("status:rare"); }),
      in_cpp("explain an id",
             [](Reader& store) { store.explain(store.event_with_id("one more").value().ordinal); }),
      in_cpp("history, the last 20", [](Reader& store) { store.history("status:user7", 20); }),
      view("log", "ordinal"),
      view("watermarks", "key"),
      view("watermarks", "ordinal"),
      view("verdicts", "key"),
      view("verdicts", "ordinal"),
      view("applied", "key"),
      view("applied", "ordinal"),
      view("pending", "key"),
      view("pending", "ordinal"),
      view("gaps", "key"),
      command("tail of everything", {}),
      command("verify", {}),
      command("backup", {suite.place() / "copy.db"}),
      command("migrate", {"--rules", rules}),
      command("replay with nothing new", {"--rules", rules, "--rule", "status"}),
      command("replay --into", {"--rules", rules, "--into", suite.place() / "new.db"}),
      command("reset", {"status:user7", "--rules", rules}, 3),
      command("erase a key of one event", {"status:rare"}, 3),
      command("erase 1 event in 10,000", {"status:user7"}, 3),
      command("prune everything", {"--older-than", "1ms"})};
}

std::vector<double> milliseconds_on(const Suite& suite, std::int64_t events) {
  run_library(suite, {Job::latest, events});
  std::vector<double> times;
  for (const Operation& operation : operations(suite)) {
    const auto read = [&](Cost& cost) {
      cost.time([&] { View::open(suite.database()).value().read(operation.read).value(); });
    };
    times.push_back((operation.read ? measure(read) : measure_program(operation.words)).seconds *
                    1e3);
  }
  return times;
}

}  // namespace

void time_operations(Suite& suite) {
  const std::int64_t events = suite.scaled(20'000);
  const std::vector<double> small = milliseconds_on(suite, events);
  const std::vector<double> large = milliseconds_on(suite, events * 100);
  fmt::print("\n{:<34}{:>9}{:>9}\n", "operations, ms", events, events * 100);
  std::size_t at = 0;
  for (const Operation& operation : operations(suite)) {
    fmt::print("  {:<32}{:>9.1f}{:>9.1f}  {}\n", operation.name, small[at], large[at],
               operation.most_growth > 0
                   ? suite.at_most(large[at] / small[at], operation.most_growth)
                   : "");
    ++at;
  }
}

}  // namespace inorder::bench
