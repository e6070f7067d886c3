// Runs each .toml file below this folder through the command.
//
// A scenario has `rules` and a list of steps. A step ingests its `events`, or ticks if it has none,
// at the time `now`. Then `query` must give the rows of `expect`, and the exit status must be
// `exit`, if that is given. With `any_order`, the first step must also hold in other orders, with
// every event sent twice, and with a process for each event.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "rules_file/source.hpp"
#include "support/process.hpp"
#include "support/rows.hpp"
#include "support/temp_dir.hpp"

namespace inorder::test {
namespace {

namespace fs = std::filesystem;
using rules_file::find;
using rules_file::Node;

Lines split(const std::string& text, char separator = '\n') {
  Lines parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!rules_file::trimmed(part).empty()) parts.emplace_back(rules_file::trimmed(part));
  }
  return parts;
}

class App {
 public:
  explicit App(const Node& scenario) {
    write_file(folder_ / "rules.toml", find(scenario, "rules")->text);
  }

  int call(const Node& step, const Lines& events) {
    if (const Node* now = find(step, "now")) now_ = now->text;
    std::string input;
    for (const std::string& event : events) input += event + "\n";
    const Finished done = run({INORDER_BINARY, events.empty() ? "tick" : "ingest", "app.db",
                               "--rules", "rules.toml", "--now", now_},
                              input, {.folder = folder_.path()});
    EXPECT_LE(done.status, 1) << done.err;
    return done.status;
  }

  void expect(const Node& step) const {
    Lines found;
    for (const std::string& query : split(find(step, "query")->text, ';')) {
      for (const std::string& row : rows(folder_ / "app.db", query)) found.push_back(row);
    }
    EXPECT_EQ(found, split(find(step, "expect")->text)) << "in the step of line " << step.line;
  }

 private:
  TempDir folder_;
  std::string now_ = "2026-01-01T00:00:00Z";
};

/// Every order of up to four events. Of more, the reverse and some shuffles.
std::vector<Lines> orders_of(Lines events) {
  std::vector<Lines> orders;
  if (events.size() <= 4) {
    std::ranges::sort(events);
    do {
      orders.push_back(events);
    } while (std::ranges::next_permutation(events).found);
    return orders;
  }
  orders.emplace_back(events.rbegin(), events.rend());
  for (std::mt19937 random(1); orders.size() < 24; orders.push_back(events)) {
    std::ranges::shuffle(events, random);
  }
  return orders;
}

void try_other_orders(const Node& scenario, const Node& step) {
  int number = 0;
  for (Lines order : orders_of(split(find(step, "events")->text))) {
    const int way = number++ % 3;
    if (way == 1) {
      const Lines again(order.rbegin(), order.rend());
      order.insert(order.end(), again.begin(), again.end());
    }
    SCOPED_TRACE(testing::PrintToString(order) + (way == 2 ? ", one at a time" : ""));
    App app(scenario);
    if (way == 2) {
      for (const std::string& event : order) app.call(step, {event});
    } else {
      app.call(step, order);
    }
    app.expect(step);
  }
}

std::vector<std::string> scenario_files() {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(SCENARIOS)) {
    if (entry.path().extension() == ".toml") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

using Scenario = testing::TestWithParam<std::string>;

TEST_P(Scenario, EndsAsItsFileSays) {
  const Node scenario = rules_file::parse_toml(read_file(GetParam()));
  const std::span<const Node> steps = rules_file::items(find(scenario, "step"));
  ASSERT_FALSE(steps.empty());
  App app(scenario);
  for (const Node& step : steps) {
    const Node* events = find(step, "events");
    const int status = app.call(step, events == nullptr ? Lines() : split(events->text));
    if (const Node* exit = find(step, "exit")) {
      EXPECT_EQ(status, exit->integer) << "in the step of line " << step.line;
    }
    app.expect(step);
  }
  const Node* any_order = find(scenario, "any_order");
  if (any_order != nullptr && any_order->integer != 0) try_other_orders(scenario, steps.front());
}

std::string name_of(const testing::TestParamInfo<std::string>& file) {
  std::string name = fs::path(file.param).stem();
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Files, Scenario, testing::ValuesIn(scenario_files()), name_of);

}  // namespace
}  // namespace inorder::test
