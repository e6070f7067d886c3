#include "db/rows.hpp"

#include <sqlite3.h>

#include "db/bind.hpp"
#include "db/connection.hpp"
#include "db/errors.hpp"

namespace inorder::db {
namespace {

/// Our own statements meet these only if our tables are not as we left them.
bool shows_damage(int status) {
  return status == SQLITE_CONSTRAINT_PRIMARYKEY || status == SQLITE_CONSTRAINT_UNIQUE ||
         status == SQLITE_CONSTRAINT_NOTNULL;
}

}  // namespace

void Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Rows::Rows(Connection& db, Author author, sqlite3_stmt* kept, Statement own,
           std::span<const Parameter> parameters, bool copy)
    : db_(db), author_(author), own_(std::move(own)), statement_(own_ ? own_.get() : kept) {
  const auto wanted = static_cast<std::size_t>(sqlite3_bind_parameter_count(statement_));
  if (wanted != parameters.size()) {
    throw Exception(Code::sql,
                    "the statement has " + std::to_string(wanted) + " parameters and was given " +
                        std::to_string(parameters.size()) + ": " + sqlite3_sql(statement_));
  }
  int index = 0;
  for (const Parameter& parameter : parameters)
    db_.check(bind(statement_, ++index, parameter, copy));
}

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::next() {
  // A step prepares the statement again if the schema has changed, and that is authorized too.
  const Guard::As as(db_.guard(), author_);
  const int status = sqlite3_step(statement_);
  if (status == SQLITE_ROW || status == SQLITE_DONE) return status == SQLITE_ROW;
  if (author_ == Author::library && shows_damage(status))
    throw Damage(sqlite3_errmsg(db_.handle()));
  db_.check(status, author_);
  return false;
}

void Rows::finish() {
  while (next()) {
  }
}

bool Rows::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

bool Rows::is_integer(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_INTEGER;
}

std::int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Rows::text(int column) const {
  const void* bytes = sqlite3_column_blob(statement_, column);
  if (bytes == nullptr) {
    if (sqlite3_errcode(db_.handle()) == SQLITE_NOMEM) db_.check(SQLITE_NOMEM);
    return {};
  }
  return {static_cast<const char*>(bytes),
          static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Row Rows::row() const {
  std::vector<Row::Cell> cells(static_cast<std::size_t>(sqlite3_column_count(statement_)));
  int column = 0;
  for (Row::Cell& cell : cells) {
    const int type = sqlite3_column_type(statement_, column);
    if (type == SQLITE_INTEGER) cell = integer(column);
    if (type == SQLITE_FLOAT) cell = sqlite3_column_double(statement_, column);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB) cell = std::string(text(column));
    ++column;
  }
  return Row(std::move(cells));
}

}  // namespace inorder::db
