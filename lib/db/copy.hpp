#pragma once

#include <filesystem>

#include "db/connection.hpp"
#include "inorder/report.hpp"

namespace inorder::db {

/// Copies one snapshot of `source` into an empty file, and syncs it. The copy needs no WAL.
void copy_into(Connection& source, const std::filesystem::path& empty, Options options,
               const Progress& progress);

/// The same into a scratch file, which is then renamed. It replaces only an earlier backup.
void back_up(Connection& source, const std::filesystem::path& copy, Options options,
             const Progress& progress);

}  // namespace inorder::db
