#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "load.hpp"
#include "measure.hpp"

namespace inorder::bench {

/// What the groups of cases share.
struct Suite {
  std::filesystem::path folder;    ///< On the disk that is to be measured.
  double scale = 1;                ///< Of every case's size.
  int rounds = 0;                  ///< 0: three, or one for a case of a million events or more.
  std::string only;                ///< If not empty, a part of the names of the comparisons to run.
  std::vector<std::string> sides;  ///< If not empty, the only sides to run.
  int misses = 0;

  [[nodiscard]] std::int64_t scaled(std::int64_t count) const {
    return std::max<std::int64_t>(100,
                                  static_cast<std::int64_t>(static_cast<double>(count) * scale));
  }

  /// Emptied before each run.
  [[nodiscard]] std::filesystem::path place() const { return folder / "run"; }
  [[nodiscard]] std::filesystem::path database() const { return place() / "app.db"; }

  /// Words for how a figure stands to its target.
  std::string at_least(double figure, double target);
  std::string at_most(double figure, double target);
};

/// Ingests a load through C++ calls into `Suite::database`, from opening it to closing it.
Cost run_library(const Suite& suite, const Load& load);

void compare_batched(Suite& suite);
void compare_single(Suite& suite);
void compare_unusual(Suite& suite);
void time_long_log(Suite& suite);
void time_years(Suite& suite);
void time_shapes(Suite& suite);
void time_features(Suite& suite);
void time_operations(Suite& suite);
void time_checker(Suite& suite);

}  // namespace inorder::bench
