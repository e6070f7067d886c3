#pragma once

#include <sqlite3.h>

#include <string>

namespace inorder::db {

/// The default one, if `name` is empty. Throws if there is none.
sqlite3_vfs* find_vfs(const std::string& name);

/// A VFS that passes every call on to another, unless a derived class puts in one of its own. It
/// must outlive the connections that use it.
class StackedVfs : protected sqlite3_vfs {
 public:
  StackedVfs(const StackedVfs&) = delete;
  StackedVfs& operator=(const StackedVfs&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] sqlite3_vfs* base() const { return base_; }

 protected:
  /// `base` is a VFS's name, or empty for the default one.
  StackedVfs(const std::string& purpose, const std::string& base);
  ~StackedVfs();

 private:
  template <auto Method>
  void pass_on();

  sqlite3_vfs* base_;
  std::string name_;
};

}  // namespace inorder::db
