// On the CPU alone. It replaces operator new, to count allocations and to make them fail.

#include <atomic>
#include <cstdlib>
#include <new>

#include "judge.hpp"
#include "stage.hpp"

namespace {

std::atomic<long> allocations = 0;
std::atomic<long> first_to_fail = -1;

void* allocate(std::size_t bytes, std::size_t alignment) {
  const long number = allocations++;
  void* memory = nullptr;
  if ((first_to_fail >= 0 && number >= first_to_fail) ||
      posix_memalign(&memory, alignment, bytes) != 0)
    throw std::bad_alloc();
  return memory;
}

}  // namespace

void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { operator delete(memory); }

namespace test::properties {
namespace {

/// Calls check(executor, problem, stage) for a few valid problems of each operator, one of them
/// large enough for several threads.
template <class Check>
void for_each_valid_problem(int seeds, const Check& check) {
  for (const generator& of : all_generators()) {
    SUBCASE(of.name) {
      for (int seed = 0; seed < seeds; ++seed) {
        CAPTURE(seed);
        random rng(seed);
        draw drawn(rng, seed == 0 ? intent::large : intent::ordinary);
        const problem posed = of.make(drawn);
        if (drawn.found.invalid) continue;
        executor ex({.threads = 2});
        stage staged(ex, posed, drawn, seed);
        check(ex, posed, staged);
      }
    }
  }
}

TEST_CASE("memory: a warm call allocates nothing") {
  long cold = 0;
  for_each_valid_problem(20, [&](executor&, const problem& posed, stage& staged) {
    const long before = allocations;
    staged.run();
    const long warm = allocations;
    staged.run();
    const long after = allocations;
    cold += warm - before;
    if (!posed.allocates) CHECK(after == warm);
  });
  CHECK(cold > 0);
}

/// Whether the run ran out of memory, when only `allowed` allocations succeed.
bool runs_out(stage& staged, long allowed) {
  first_to_fail = allocations + allowed;
  bool failed = false;
  try {
    staged.run();
  } catch (const std::bad_alloc&) {
    failed = true;
  }
  first_to_fail = -1;
  return failed;
}

TEST_CASE("memory: wherever it runs out, the call throws and the executor stays usable") {
  long failures = 0;
  for_each_valid_problem(4, [&](executor& ex, const problem&, stage& staged) {
    staged.run();
    const arrays expected = staged.results();
    for (long allowed = 0;; ++allowed) {
      CAPTURE(allowed);
      ex.release_workspace();
      staged.reset();
      if (!runs_out(staged, allowed)) return check_identical(staged.results(), expected);
      ++failures;
      staged.reset();
      staged.run();
      check_identical(staged.results(), expected);
    }
  });
  CHECK(failures > 0);
}

}  // namespace
}  // namespace test::properties
