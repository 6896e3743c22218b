#pragma once

// The CPU executor and the pointwise expressions. Each operator has a header beside this one, and
// <strida/cpu.hpp> includes them all.

#include <cstddef>
#include <strida/cpu/engine/processor.hpp>
#include <strida/cpu/engine/reduce.hpp>
#include <strida/cpu/primitives/generic.hpp>
#include <strida/cpu/take.hpp>
#include <utility>

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace strida::cpu {

/// The memory that the CPU's executor works on, which is the host's.
using space = host_space;

/// The options of `cpu::executor`.
struct executor_options {
  int threads = 0;                                       ///< 0: as many as OpenMP would use
  instruction_set instructions = instruction_set::best;  ///< the vectors that the kernels use
  cpu::parallel_for parallel_for = {};  ///< replaces OpenMP; `threads` must then be given
};

inline namespace STRIDA_CPU_EXECUTOR {

/// Whether this processor can run a set of instructions.
inline bool supports(instruction_set instructions) {
  return instructions <= detail::STRIDA_CPU::this_processor().widest;
}

/// Holds the threads' settings and the workspace. Use one executor from one thread at a time.
class executor {
 public:
  using space = host_space;  ///< the memory that it works on

  /// By default it has as many threads as OpenMP would use, and the widest instructions.
  executor() : executor(executor_options{}) {}

  explicit executor(executor_options options) : options_(std::move(options)) {
    constexpr const char* name = "cpu::executor";
    constexpr int max_threads = 4096;
    const auto sets = {"best", "baseline", "avx2", "avx512"};
    detail::check_choice(name, "instructions", options_.instructions, sets);
    if (!supports(options_.instructions)) {
      detail::fail(name, "instructions", "a set that this processor has",
                   detail::fn::pick_name(options_.instructions, sets));
    }
    if (options_.instructions == instruction_set::best) {
      options_.instructions = supports(instruction_set::avx512) ? instruction_set::avx512
                              : supports(instruction_set::avx2) ? instruction_set::avx2
                                                                : instruction_set::baseline;
    }
    const int least = options_.parallel_for ? 1 : 0;
    if (options_.threads < least || options_.threads > max_threads) {
      detail::fail(name, "threads", detail::join(least, " to ", max_threads), options_.threads);
    }
    if (options_.parallel_for) return;
#if defined(_OPENMP)
    if (options_.threads == 0) options_.threads = omp_get_max_threads();
    options_.parallel_for = with_openmp;
#else
    if (options_.threads > 1) {
      detail::fail(name, "threads", "1 without OpenMP (-fopenmp) or a parallel_for",
                   options_.threads);
    }
    options_.threads = 1;
#endif
  }

  /// The number of threads that was chosen.
  int threads() const { return options_.threads; }
  /// The set that was chosen, which is never `best`.
  instruction_set instructions() const { return options_.instructions; }

  /// The scratch memory kept for later calls, in bytes.
  std::size_t workspace_capacity() const { return memory_.capacity(); }
  /// Frees that memory.
  void release_workspace() { memory_.release(); }

  /// CPU calls finish before they return, so there is nothing to wait for.
  void synchronize() const {}

 private:
  friend struct detail::executor_access;

  static detail::buffer allocate(std::size_t bytes) { return detail::allocate_host(bytes); }

  template <class Work>
  auto run(Work&& work) {
    const detail::workspace::call call(memory_);
    detail::STRIDA_CPU::context context{memory_, options_.threads, options_.parallel_for,
                                        options_.instructions};
    return work(context);
  }

#if defined(_OPENMP)
  static void with_openmp(int count, const std::function<void(int)>& body) {
#pragma omp parallel for num_threads(count) schedule(static, 1)
    for (int i = 0; i < count; ++i) body(i);
  }
#endif

  executor_options options_;
  detail::workspace memory_{detail::allocate_host, detail::cache_line};
};

}  // namespace STRIDA_CPU_EXECUTOR
}  // namespace strida::cpu
