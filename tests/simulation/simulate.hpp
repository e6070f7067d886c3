#pragma once

#include <functional>
#include <optional>
#include <string>

#include "case.hpp"
#include "state.hpp"
#include "subject.hpp"

namespace inorder::sim {

/// Makes the case's writes to the model and to real stores, and checks all that can be seen after
/// each. Returns how the store ends. Throws at the first fault.
State simulate(const Case& run, Medium medium);

/// Feeds a `calmed` case to one store in its order, and to another file shuffled, from two threads
/// with a store each. Throws if the holders differ or a handler commits twice.
void race(const Case& calm, Medium medium);

using Trial = std::function<void(const Case&)>;

/// What the trial throws, if anything.
std::optional<std::string> fault_in(const Case& run, const Trial& trial);

/// A case that still fails the trial, and from which no one part can be taken away.
Case shrink(Case run, const Trial& trial);

}  // namespace inorder::sim
