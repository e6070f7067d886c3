// SQLite must agree with us on where statements end, and on what their parameters are.

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include <string>

#include "rules_file/sql_text.hpp"
#include "rules_file/words.hpp"
#include "target.hpp"

using inorder::fuzz::require;
using namespace inorder::rules_file;

namespace {

sqlite3* database() {
  static const SQLite::Database db = [] {
    SQLite::Database made(":memory:", SQLite::OPEN_READWRITE);
    made.exec("CREATE TABLE t (a, b)");
    // Some pragmas take effect as they are prepared.
    const auto no_pragmas = [](void*, int action, const char*, const char*, const char*,
                               const char*) { return action == SQLITE_PRAGMA ? SQLITE_DENY : 0; };
    sqlite3_set_authorizer(made.getHandle(), no_pragmas, nullptr);
    return made;
  }();
  return db.getHandle();
}

void compare_with_sqlite(const Statement& statement) {
  sqlite3_stmt* prepared = nullptr;
  const char* tail = nullptr;
  if (sqlite3_prepare_v2(database(), statement.sql.c_str(), -1, &prepared, &tail) != SQLITE_OK) {
    return;
  }
  require(*tail == 0, "no statement hides behind another");
  require(sqlite3_bind_parameter_count(prepared) == std::ssize(statement.bindings),
          "every parameter is bound");
  for (int i = 1; i <= std::ssize(statement.bindings); ++i) {
    const char* name = sqlite3_bind_parameter_name(prepared, i);
    require(name != nullptr && name == "?" + std::to_string(i), "every parameter is ours");
  }
  sqlite3_finalize(prepared);
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    Paths paths;
    for (const Statement& statement : parse_statements(inorder::fuzz::text_of(data, size), paths)) {
      compare_with_sqlite(statement);
    }
  } catch (const Mistake& mistake) {
    require(mistake.offset < size, "a refusal points into the text");
  }
  return 0;
}
