#pragma once

#include <SQLiteCpp/Database.h>

#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "inorder/options.hpp"
#include "inorder/sql.hpp"

struct sqlite3_stmt;

namespace inorder::rules_file {

/// An empty database for the `when` expressions of one rules file, so that they can see no table.
struct Calculator {
  explicit Calculator(const Options& options);

  SQLite::Database db;
  std::mutex in_use;
};

/// A rule's `when`. Any thread may ask it.
class Condition {
 public:
  /// Throws `SQLite::Exception` if the expression does not prepare.
  Condition(std::shared_ptr<Calculator> calculator, const std::string& expression);
  Condition(const Condition&) = delete;
  Condition& operator=(const Condition&) = delete;
  ~Condition();

  [[nodiscard]] bool holds(std::span<const Parameter> parameters) const;

 private:
  std::shared_ptr<Calculator> calculator_;
  sqlite3_stmt* query_ = nullptr;
};

}  // namespace inorder::rules_file
