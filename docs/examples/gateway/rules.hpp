#pragma once

#include <inorder/options.hpp>
#include <inorder/rules.hpp>

namespace gateway {

/// For events of type `reading`: {"sensor": "s1", "boot": 1, "number": 1, "energy": 20}.
inorder::Rules rules();
inorder::Options options();

}  // namespace gateway
