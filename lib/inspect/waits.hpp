#pragma once

#include <vector>

#include "inorder/report.hpp"
#include "tables/tables.hpp"

namespace inorder::inspect {

/// Follows the first few of these waiting verdicts, by each prerequisite that they lack.
std::vector<Wait> follow_waits(tables::Tables& tables, const std::vector<Held>& waiters);

}  // namespace inorder::inspect
