#pragma once

#include <string_view>

#include "inorder/result.hpp"

struct sqlite3;

namespace inorder::db {

/// Describes a failure that SQLite reported on this connection. `number` is its errno, if known.
Error error_of(sqlite3* handle, int status, int number = 0);

/// True of a failure of the machine, which is no handler's and no event's fault.
bool is_environmental(Code code);

/// Describes the exception being handled, and throws it on if it is environmental.
Error blame_app();

/// For what the library's tables never hold, unless the file was harmed or edited.
Error damage(std::string_view what);

/// Such a message as `verify` itself should give it.
std::string_view without_advice(std::string_view message);

}  // namespace inorder::db
