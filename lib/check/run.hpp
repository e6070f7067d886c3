#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "check/plan.hpp"
#include "check/sample.hpp"
#include "inorder/store.hpp"

namespace inorder::checking {

/// One life of the app on a store in memory, with a clock of its own.
class Run {
 public:
  Run(std::function<Rules()> make_rules, const Options& app, const std::string& vfs, Time now);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Delivers the plan while the clock stands still, then lets every deadline pass.
  void play(const Sample& sample, const Plan& plan);

  /// Reads go through this too, which spares each run a second connection.
  void write(const std::function<void(Batch&)>& body);

  /// Which of the sample's events was logged there, if one was.
  [[nodiscard]] std::optional<std::size_t> position_of(Ordinal ordinal) const;

  [[nodiscard]] Time now() const { return now_; }

 private:
  void start();
  void pass_deadlines();

  std::function<Rules()> make_rules_;
  Options options_;
  Time now_;
  std::optional<Store> store_;
  std::unordered_map<Ordinal, std::size_t> positions_;
};

}  // namespace inorder::checking
