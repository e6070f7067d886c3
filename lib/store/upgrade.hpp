#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "db/connection.hpp"
#include "inorder/migrate.hpp"
#include "tables/schema.hpp"

namespace inorder::store {

Time read_clock(const Options& options);

/// Opens a file to write it, creating it if the options allow.
std::unique_ptr<db::Connection> open_for_writing(const std::filesystem::path& file,
                                                 const Options& options);

/// Applies the steps that the file lacks. It changes nothing in a file that it refuses.
Migrated upgrade(db::Connection& db, const Options& options,
                 std::span<const std::string_view> library_steps = tables::library_migrations());

/// Removes the copies that `upgrade` has made of this file. Call it while holding the write lock.
void remove_migration_copies(const std::string& file);

}  // namespace inorder::store
