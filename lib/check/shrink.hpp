#pragma once

#include "check/budget.hpp"
#include "check/lab.hpp"

namespace inorder::checking {

/// Makes a fault as small and as near to the given order as it can. Returns false if the budget
/// ended that early.
bool shrink(Lab& lab, Fault& fault, const Budget& budget);

}  // namespace inorder::checking
