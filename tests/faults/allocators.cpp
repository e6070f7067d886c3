// Puts `fault` in front of operator new and of SQLite's allocator, for this whole program.

#include <sqlite3.h>

#include <cstdlib>
#include <new>

#include "faults/fault.hpp"

using inorder::test::Call;
using inorder::test::fault;

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return fault.strikes(Call::allocate) ? nullptr : std::malloc(size == 0 ? 1 : size);
}

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, const std::nothrow_t& /*tag*/) noexcept { std::free(memory); }

namespace {

sqlite3_mem_methods plain;

[[maybe_unused]] const int installed = [] {
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain);
  sqlite3_mem_methods failing = plain;
  failing.xMalloc = [](int size) {
    return fault.strikes(Call::sqlite_allocate) ? nullptr : plain.xMalloc(size);
  };
  failing.xRealloc = [](void* memory, int size) {
    return fault.strikes(Call::sqlite_allocate) ? nullptr : plain.xRealloc(memory, size);
  };
  return sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
}();

}  // namespace
