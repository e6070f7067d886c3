#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "inorder/options.hpp"
#include "inorder/result.hpp"

namespace inorder {

enum class MigrateMode : std::uint8_t {
  apply,
  dry_run,  ///< Runs the missing steps on a temporary copy, and changes nothing.
  status,   ///< Only looks.
};

struct MigrationStep {
  std::string owner{};  ///< "inorder" or "app".
  int number = 0;       ///< From 1, for each owner.
  std::string sql{};
  std::optional<Time> applied_at{};  ///< Not set if the file still lacks it.
  bool ran = false;                  ///< This call ran it, on the file or on the copy.
};

struct Migrated {
  std::vector<MigrationStep> steps{};  ///< The library's, then the app's.
  std::optional<std::filesystem::path> backup{};
};

/// Brings a file's schema up to date: the library's, then `Options::migrations`. `Store::open` does
/// the same. Each step is one transaction, with foreign keys checked at its end, so a step may
/// rebuild a table. It refuses a file that is newer, or one whose applied step has other text.
Result<Migrated> migrate(const std::filesystem::path& file, const Options& options = {},
                         MigrateMode mode = MigrateMode::apply);

}  // namespace inorder
