#pragma once

#ifdef __MINGW32__
#include <cxxabi.h>
#endif

namespace inorder::os {

/// Holds a `thread_local` object that has a destructor: `thread_local PerThread<std::string> text`.
///
/// MinGW's GCC frees a thread's variables before it runs their destructors (GCC bug 80816). So
/// there the object is on the heap, and its destructor is handed that address.
template <class T>
class PerThread {
 public:
#ifdef __MINGW32__
  T& get() {
    if (value_ == nullptr) {
      value_ = new T();
      abi::__cxa_thread_atexit([](void* value) { delete static_cast<T*>(value); }, value_, nullptr);
    }
    return *value_;
  }

 private:
  T* value_ = nullptr;
#else
  T& get() { return value_; }

 private:
  T value_{};
#endif
};

}  // namespace inorder::os
