#pragma once

#include <string_view>

namespace inorder::store {

/// Notes that this thread is inside a call on a file, for as long as it lives. A second call on
/// that file would wait for the first, or miss its writes, so it is refused.
class Entry {
 public:
  explicit Entry(std::string_view file);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry();

  static bool is_inside(std::string_view file);

 private:
  std::string_view file_;
  const Entry* outer_;
};

}  // namespace inorder::store
