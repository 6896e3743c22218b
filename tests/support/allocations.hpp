#pragma once

// Replaces operator new, to count allocations and to make them fail. One file of a program includes
// it.

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace test {

inline std::atomic<long> allocations = 0;
inline std::atomic<long> first_to_fail = -1;

inline void* allocate(std::size_t bytes, std::size_t alignment) {
  const long number = allocations++;
  void* memory = nullptr;
  if ((first_to_fail >= 0 && number >= first_to_fail) ||
      posix_memalign(&memory, alignment, bytes) != 0)
    throw std::bad_alloc();
  return memory;
}

}  // namespace test

// NOLINTBEGIN(misc-definitions-in-headers): a replacement cannot be inline.
void* operator new(std::size_t bytes) { return test::allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return test::allocate(bytes, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { operator delete(memory); }
// NOLINTEND(misc-definitions-in-headers)
