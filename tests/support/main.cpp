#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <limits>

#include "skip.hpp"

#if defined(__GLIBC__)
#include <malloc.h>
#endif

// LLVM 14's OpenMP runtime leaks a little whenever a team grows.
// NOLINTNEXTLINE(*-reserved-identifier): the name is LeakSanitizer's.
extern "C" const char* __lsan_default_suppressions() { return "leak:libomp.so"; }

int main(int argc, char** argv) {
  if (test::has_device != nullptr && !test::has_device()) {
    std::puts("skipped: there is no device");
    return test::skipped_exit_code;
  }
#if defined(__GLIBC__)
  // Keep freed memory: faulting in fresh pages for every large array would take most of the time.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
#endif
  return doctest::Context(argc, argv).run();
}
