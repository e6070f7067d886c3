// Each feature of the rules file through each interface, at two sizes.

#include <fmt/format.h>
#include <inorder/inorder.h>

#include <array>
#include <fstream>
#include <inorder/rules_file.hpp>
#include <inorder/store.hpp>

#include "feature_loads.hpp"
#include "suite.hpp"
#ifdef WITH_SERVE
#include "serve/sender.hpp"
#include "serve/service.hpp"
#endif

namespace inorder::bench {
namespace {

constexpr std::int64_t lines_a_batch = 1000;
constexpr double most_for_ten_times = 13;

/// Gives the lines of a load to `take`, a batch at a time, and times only that.
void feed(const FeatureLoad& load, std::int64_t size, Cost& cost,
          const std::function<void(const std::string&)>& take) {
  std::string lines = load.header;
  for (std::int64_t at = 0; at < size; ++at) {
    (lines += load.line(at, size)) += '\n';
    if ((at + 1) % lines_a_batch != 0 && at + 1 != size) continue;
    cost.time([&] { take(lines); });
    lines.clear();
  }
}

struct Trial {
  const Suite& suite;
  const FeatureLoad& load;
  std::int64_t size;
  std::string rules = suite.folder / "rules.toml";
};

Cost through_cpp(const Trial& trial) {
  return measure([&](Cost& cost) {
    const RulesFile file = load_rules(trial.rules).value();
    std::optional<Store> store;
    cost.time(
        [&] { store = Store::open(trial.suite.database(), file.rules, file.options).value(); });
    std::vector<Piece> pieces;
    EventSplitter splitter(
        file.events, [&](Piece& piece) { pieces.push_back(std::move(piece)); },
        trial.load.header.empty() ? InputKind::json : InputKind::table);
    const auto commit = [&] {
      const auto add = [&](Batch& batch) {
        for (const Piece& piece : pieces) piece.add_to(batch);
      };
      store->write(add).value();
      pieces.clear();
    };
    feed(trial.load, trial.size, cost, [&](const std::string& lines) {
      splitter.feed(lines).value();
      commit();
    });
    cost.time([&] {
      splitter.finish().value();
      commit();
      store.reset();
    });
  });
}

void require_ok(int status) {
  if (status != INORDER_OK) throw std::runtime_error(inorder_error());
}

Cost through_c(const Trial& trial) {
  if (!trial.load.header.empty()) return {};  // It reads no tables.
  return measure([&](Cost& cost) {
    inorder_config* config = nullptr;
    inorder_store* store = nullptr;
    require_ok(inorder_config_load(trial.rules.c_str(), nullptr, &config));
    cost.time([&] { require_ok(inorder_open(trial.suite.database().c_str(), config, &store)); });
    feed(trial.load, trial.size, cost, [&](const std::string& lines) {
      require_ok(inorder_ingest_json(store, lines.data(), lines.size(), nullptr));
    });
    cost.time([&] { inorder_close(store); });
    inorder_config_free(config);
  });
}

Cost through_command(const Trial& trial) {
  const std::filesystem::path input =
      trial.suite.folder / (trial.load.header.empty() ? "events.jsonl" : "events.csv");
  measure([&](Cost& unused) {
    std::ofstream file(input);
    feed(trial.load, trial.size, unused, [&](const std::string& lines) { file << lines; });
  });
  clear(trial.suite.place());
  return measure_program({INORDER_COMMAND, "ingest", trial.suite.database(), "--rules", trial.rules,
                          "--batch", std::to_string(lines_a_batch), input},
                         true);
}

/// One sender, with a batch in each request.
Cost through_serve([[maybe_unused]] const Trial& trial) {
  Cost cost;
#ifdef WITH_SERVE
  if (!trial.load.header.empty()) return cost;
  test::Service service(
      test::read_file(trial.rules) +
      "[[source]]\nhttp = '127.0.0.1:0/in'\nsignature = 'none'\nmax_body = 16777216\n");
  cost.time([&] { service.start(); });
  test::Sender sender(service.port());
  feed(trial.load, trial.size, cost, [&](const std::string& lines) {
    const test::Answer answer = sender.ask(fmt::format(
        "POST /in HTTP/1.1\r\nHost: bench\r\nContent-Length: {}\r\n\r\n{}", lines.size(), lines));
    test::require(answer.status == 200, answer.text);
  });
  cost.time([&] { service.stop(); });
#endif
  return cost;
}

/// Of the store that the command has left.
Cost through_views(const Trial& trial) {
  return measure_program(
      {"sqlite3", "-readonly", trial.suite.database(),
       "SELECT verdict, count(*) FROM inorder_verdicts GROUP BY 1;"
       "SELECT count(*) FROM inorder_watermarks; SELECT count(*) FROM inorder_gaps"});
}

}  // namespace

void time_features(Suite& suite) {
  constexpr std::array interfaces{through_cpp, through_c, through_serve, through_command,
                                  through_views};
  const std::int64_t size = suite.scaled(10'000);
  fmt::print(
      "\nfeatures: us a line at {}, and times as long as at "
      "{}\n{:<36}{:>14}{:>14}{:>14}{:>14}{:>14}{:>6}\n",
      size * 10, size, "", "C++", "C", "serve", "command", "views", "MiB");
  for (const FeatureLoad& load : feature_loads()) {
    if (load.name.find(suite.only) == std::string::npos) continue;
    fmt::print("  {:<34}", load.name);
    double worst = 0;
    std::int64_t peak = 0;
    std::array<std::array<double, interfaces.size()>, 2> seconds{};
    for (const std::size_t is_large : {0U, 1U}) {
      const Trial trial{suite, load, is_large != 0 ? size * 10 : size};
      std::ofstream(trial.rules) << load.rules(trial.size);
      for (std::size_t at = 0; at < interfaces.size(); ++at) {
        if (interfaces[at] != through_views) clear(suite.place());
        const Cost cost = interfaces[at](trial);
        seconds[is_large][at] = cost.seconds;
        if (interfaces[at] == through_command) peak = std::max(peak, cost.peak_bytes);
      }
    }
    for (std::size_t at = 0; at < interfaces.size(); ++at) {
      const double growth = seconds[0][at] > 0 ? seconds[1][at] / seconds[0][at] : 0;
      worst = std::max(worst, growth);
      fmt::print("{:>8.1f}{:>6.1f}", seconds[1][at] * 1e5 / static_cast<double>(size), growth);
    }
    fmt::print("{:>6}  {}\n", peak >> 20, suite.at_most(worst, most_for_ten_times));
  }
}

}  // namespace inorder::bench
