#pragma once

// The CPU executor and the pointwise expressions. Each operator has a header beside this one, and
// <strida/cpu.hpp> includes them all.

#include <cstddef>
#include <strida/cpu/reduce.hpp>
#include <utility>

namespace strida::cpu {

using space = host_space;

enum class instruction_set {
  best,      ///< the widest that this processor has
  baseline,  ///< 128-bit vectors: SSE2 or NEON
  avx2,      ///< AVX2, FMA and F16C
};

struct executor_options {
  int threads = 0;  ///< 0: as many as OpenMP would use
  instruction_set instructions = instruction_set::best;
  cpu::parallel_for parallel_for = {};  ///< replaces OpenMP; `threads` must then be given
};

inline namespace STRIDA_CPU {

inline bool supports(instruction_set instructions) {
  if (instructions != instruction_set::avx2) return true;
#if STRIDA_CPU_X86
  // The cpuid instruction traps in a virtual machine, so ask once.
  static const bool has_avx2 = [] {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __get_cpuid(1, &a, &b, &c, &d) != 0 && (c & bit_F16C) != 0;
  }();
  return has_avx2;
#else
  return false;
#endif
}

/// Holds the threads' settings and the workspace. Use one executor from one thread at a time.
class executor {
 public:
  using space = host_space;

  executor() : executor(executor_options{}) {}

  explicit executor(executor_options options) : options_(std::move(options)) {
    constexpr const char* name = "cpu::executor";
    constexpr int max_threads = 4096;
    detail::check_choice(name, "instructions", options_.instructions, {"best", "baseline", "avx2"});
    if (!supports(options_.instructions)) {
      detail::fail(name, "instructions", "a set that this processor has", "avx2");
    }
    if (options_.instructions == instruction_set::best) {
      options_.instructions =
          supports(instruction_set::avx2) ? instruction_set::avx2 : instruction_set::baseline;
    }
    const int least = options_.parallel_for ? 1 : 0;
    if (options_.threads < least || options_.threads > max_threads) {
      detail::fail(name, "threads", detail::join(least, " to ", max_threads), options_.threads);
    }
    if (options_.parallel_for) return;
    if (options_.threads > 1 && !detail::STRIDA_CPU::has_openmp) {
      detail::fail(name, "threads", "1 without OpenMP (-fopenmp) or a parallel_for",
                   options_.threads);
    }
    if (options_.threads == 0) options_.threads = detail::STRIDA_CPU::default_threads();
    options_.parallel_for = detail::STRIDA_CPU::default_parallel_for;
  }

  int threads() const { return options_.threads; }
  instruction_set instructions() const { return options_.instructions; }

  /// The scratch memory kept for later calls, in bytes.
  std::size_t workspace_capacity() const { return memory_.capacity(); }
  void release_workspace() { memory_.release(); }

  /// CPU calls finish before they return, so there is nothing to wait for.
  void synchronize() const {}

 private:
  friend struct detail::executor_access;

  static detail::buffer allocate(std::size_t bytes) { return detail::allocate_host(bytes); }

  template <class Work>
  auto run(Work&& work) {
    const detail::workspace::call call(memory_);
#if STRIDA_CPU_X86
    if (options_.instructions == instruction_set::avx2) {
      detail::STRIDA_CPU::avx2::context context{{memory_, options_.threads, options_.parallel_for}};
      return work(context);
    }
#endif
    detail::STRIDA_CPU::baseline::context context{
        {memory_, options_.threads, options_.parallel_for}};
    return work(context);
  }

  executor_options options_;
  detail::workspace memory_{detail::allocate_host, detail::cache_line};
};

}  // namespace STRIDA_CPU
}  // namespace strida::cpu
