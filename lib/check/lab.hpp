#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check/app_tables.hpp"
#include "check/memory_file.hpp"
#include "check/plan.hpp"
#include "check/run.hpp"
#include "check/sample.hpp"
#include "inorder/check.hpp"

namespace inorder::checking {

/// A plan that ends otherwise than its events do in the given order.
struct Fault {
  Plan plan{};
  std::vector<Difference> differences{};
  Time ended{};
};

/// The last verdict of one rule on one event.
struct Fate {
  std::size_t position = 0;
  std::string rule{};
  Verdict verdict = Verdict::unhandled;
  Reason reason = Reason::none;
  std::string key{};
  std::string version{};
  std::string detail{};
  std::optional<std::size_t> beaten_by{};
  std::vector<Difference> writes{};  ///< Its handler turned the rows `only_a` into `only_b`.
};

/// Runs plans through the real engine, each on a new store in memory.
class Lab {
 public:
  Lab(std::function<Rules()> make_rules, const Sample& sample, const CheckOptions& options);

  /// Runs the whole sample as given, to learn what to compare. Call it first.
  void survey(Coverage& coverage);

  std::optional<Fault> try_plan(const Plan& plan);

  /// What becomes of each event: those that were applied last, in the order applied. It reads all
  /// tables around each handler, so it is for short plans.
  std::vector<Fate> trace(const Plan& plan);

  /// What changes if only the ordinals and the clock do.
  std::vector<Difference> traces_of_arrival(const Plan& plan);

  [[nodiscard]] Time began() const { return began_; }
  [[nodiscard]] const AppTables& tables() const { return tables_; }

 private:
  struct Ending {
    Positions events{};
    std::vector<Table> tables{};
    Time time{};
  };

  void find_row_numbers();
  Ending finish(Run& run, const Plan& plan);
  const Ending& as_given(const Positions& events);

  std::function<Rules()> make_rules_;
  const Sample& sample_;
  const CheckOptions& options_;
  Time began_;
  MemoryFile file_;
  AppTables tables_;
  Ending whole_;
  Ending last_part_;
};

}  // namespace inorder::checking
