#pragma once

#include "inorder/result.hpp"

struct sqlite3;

namespace inorder::db {

/// Describes a failure that SQLite reported on this connection. `number` is its errno, if known.
Error error_of(sqlite3* handle, int status, int number = 0);

/// True of a failure of the machine, which is no handler's and no event's fault.
bool is_environmental(Code code);

/// Describes the exception being handled, and throws it on if it is environmental.
Error blame_app();

}  // namespace inorder::db
