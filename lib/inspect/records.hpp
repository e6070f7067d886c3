#pragma once

#include <vector>

#include "inorder/report.hpp"
#include "tables/tables.hpp"

namespace inorder::inspect {

Record record_of(tables::Tables& tables, const Settled& step);
Record record_of(tables::Tables& tables, const Held& held);

/// An event's current verdicts: the settled ones in order, then the pending ones.
std::vector<Record> records_of(tables::Tables& tables, Ordinal ordinal);

}  // namespace inorder::inspect
