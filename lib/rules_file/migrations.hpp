#pragma once

#include <string>
#include <vector>

#include "source.hpp"

namespace inorder::rules_file {

struct WrittenMigration {
  std::string sql{};
  const Node* node = nullptr;  ///< The step itself, or the name of its folder.
  std::string file{};          ///< Empty if it stands in the rules file.
};

/// The steps of a `migrations` setting: a list of them, or the name of a folder of .sql files.
std::vector<WrittenMigration> read_migrations(const Source& source, const Node& setting);

}  // namespace inorder::rules_file
