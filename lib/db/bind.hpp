#pragma once

#include <sqlite3.h>

#include <string_view>

#include "inorder/sql.hpp"

namespace inorder::db {

/// Returns SQLite's status. With `copy` false, the parameter's text must outlive the statement's
/// run.
inline int bind(sqlite3_stmt* statement, int index, const Parameter& parameter, bool copy) {
  const auto lifetime =
      copy ? SQLITE_TRANSIENT : SQLITE_STATIC;  // NOLINT(performance-no-int-to-ptr)
  const auto start = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  if (const auto* integer = std::get_if<std::int64_t>(&parameter.value)) {
    return sqlite3_bind_int64(statement, index, *integer);
  }
  if (const auto* text = std::get_if<std::string_view>(&parameter.value)) {
    return sqlite3_bind_text64(statement, index, start(*text), text->size(), lifetime, SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&parameter.value)) {
    return sqlite3_bind_blob64(statement, index, start(blob->bytes), blob->bytes.size(), lifetime);
  }
  if (const auto* real = std::get_if<double>(&parameter.value)) {
    return sqlite3_bind_double(statement, index, *real);
  }
  return sqlite3_bind_null(statement, index);
}

}  // namespace inorder::db
