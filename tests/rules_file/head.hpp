#pragma once

#include <string>

namespace inorder::test {

/// Lines 1 to 6. A rule's own settings follow from line 7.
inline const std::string head = R"toml([events]
id = "{id?}"
[database]
migrations = ["CREATE TABLE out (a, b, c)"]
[[rule]]
on = "t"
)toml";

}  // namespace inorder::test
