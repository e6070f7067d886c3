#include "store/entry.hpp"

#include "inorder/result.hpp"

namespace inorder::store {
namespace {

thread_local const Entry* innermost = nullptr;

}  // namespace

Entry::Entry(std::string_view file) : file_(file), outer_(innermost) {
  if (is_inside(file)) {
    throw Exception(Code::bad_call,
                    "the store was called from inside one of its own handlers, batches or reads: "
                    "use the Transaction, Batch or Reader that you were given");
  }
  innermost = this;
}

Entry::~Entry() { innermost = outer_; }

bool Entry::is_inside(std::string_view file) {
  for (const Entry* entry = innermost; entry != nullptr; entry = entry->outer_) {
    if (entry->file_ == file) return true;
  }
  return false;
}

}  // namespace inorder::store
