#pragma once

#include <string>

namespace inorder::os {

/// The host's name and, where the system has one, the start of its machine id: devices that were
/// set up from one image often share a name.
std::string machine_name();

}  // namespace inorder::os
