#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <malloc.h>

#include <limits>

int main(int argc, char** argv) {
  // Keep freed memory: faulting in fresh pages for every large array would take most of the time.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  return doctest::Context(argc, argv).run();
}
