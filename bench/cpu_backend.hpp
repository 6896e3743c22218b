#pragma once

// The benchmarks are written against `bench::executor` and `bench::plain_copy`.

#include <cstddef>
#include <cstring>
#include <strida/cpu.hpp>

namespace bench {

using executor = strida::cpu::executor;

/// Multiplies the batch of the cases that would otherwise fit in a GPU's cache.
inline constexpr int batch_scale = 1;
inline constexpr int calls_per_timing = 1;

inline constexpr bool has_atomics = false;
inline void use_atomics(executor&) {}

/// The yardstick: memcpy, split evenly over the executor's threads.
inline void plain_copy(executor& ex, void* to, const void* from, std::size_t bytes) {
  const int threads = ex.threads();
#pragma omp parallel for num_threads(threads)
  for (int thread = 0; thread < threads; ++thread) {
    const std::size_t begin = bytes * thread / threads;
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin,
                bytes * (thread + 1) / threads - begin);
  }
}

}  // namespace bench
