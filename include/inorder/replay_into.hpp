#pragma once

#include <cstdint>
#include <filesystem>

#include "inorder/options.hpp"
#include "inorder/report.hpp"
#include "inorder/rules.hpp"
#include "inorder/view.hpp"

namespace inorder {

struct Replayed {
  std::int64_t events = 0;    ///< How many were read from the old log.
  std::int64_t left_out = 0;  ///< Of those: erased, discarded as a whole, or now duplicates.
  Counts verdicts{};          ///< In the new store.
};

/// Ingests a store's whole log into a new file, as if each event arrived now and in the same order:
/// a rebuild after a handler was wrong. Operator actions are not taken again. The old store is only
/// read, and may be in use; what it logs meanwhile is left out.
///
/// The file appears only once it is whole and synced. Fails with `Code::bad_call` if it exists, or
/// if the log was pruned.
Result<Replayed> replay_into(View& from, const std::filesystem::path& file, Rules rules,
                             Options options = {}, const Progress& progress = {});

}  // namespace inorder
