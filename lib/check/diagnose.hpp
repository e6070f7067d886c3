#pragma once

#include <string>

#include "check/lab.hpp"
#include "check/sample.hpp"
#include "inorder/check.hpp"

namespace inorder::checking {

struct Diagnosis {
  Cure cure = Cure::latest;
  std::string advice{};
  Cause cause = Cause::order;
};

/// Names the likely cure for a shrunk fault, from the verdicts of its two runs and from what each
/// handler wrote in them.
Diagnosis diagnose(Lab& lab, const Rules& rules, const Sample& sample, const Fault& fault);

}  // namespace inorder::checking
