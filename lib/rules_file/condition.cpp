#include "condition.hpp"

#include <sqlite3.h>

#include <new>
#include <utility>

#include "words.hpp"

namespace inorder::rules_file {

namespace {

int bind(sqlite3_stmt* query, int index, const Parameter& parameter) {
  if (const auto* text = std::get_if<std::string_view>(&parameter.value)) {
    return sqlite3_bind_text64(query, index, text->empty() ? "" : text->data(), text->size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
  if (const auto* whole = std::get_if<std::int64_t>(&parameter.value)) {
    return sqlite3_bind_int64(query, index, *whole);
  }
  if (const auto* real = std::get_if<double>(&parameter.value)) {
    return sqlite3_bind_double(query, index, *real);
  }
  return sqlite3_bind_null(query, index);
}

}  // namespace

Calculator::Calculator(const Options& options)
    : db(":memory:", SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX) {
  if (options.on_open) options.on_open(db);
  // Else a misspelt "name" would silently be a string.
  sqlite3_db_config(db.getHandle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
}

Condition::Condition(std::shared_ptr<Calculator> calculator, const std::string& expression)
    : calculator_(std::move(calculator)) {
  const std::string sql = "SELECT 1 WHERE (" + expression + ")";
  sqlite3* db = calculator_->db.getHandle();
  const int status = sqlite3_prepare_v2(db, sql.c_str(), -1, &query_, nullptr);
  if (status != SQLITE_OK) throw SQLite::Exception(db, status);
}

Condition::~Condition() {
  const std::lock_guard lock(calculator_->in_use);
  sqlite3_finalize(query_);
}

bool Condition::holds(std::span<const Parameter> parameters) const {
  const std::lock_guard lock(calculator_->in_use);
  int status = SQLITE_OK;
  for (int i = 0; i < std::ssize(parameters) && status == SQLITE_OK; ++i) {
    status = bind(query_, i + 1, parameters[i]);
  }
  if (status == SQLITE_OK) status = sqlite3_step(query_);
  sqlite3_reset(query_);
  if (status == SQLITE_ROW || status == SQLITE_DONE) return status == SQLITE_ROW;
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  throw Mistake(std::string("`when` failed: ") + calculator_->db.getErrorMsg());
}

}  // namespace inorder::rules_file
