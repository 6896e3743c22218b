#pragma once

// What the benchmarks need of a backend.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <functional>
#include <strida/cpu.hpp>

namespace bench {

using executor = strida::cpu::executor;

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

/// The least time of a few calls, after one that warms the caches.
inline double seconds_of(executor&, const std::function<void()>& call) {
  call();
  std::chrono::duration<double> least{1e9};
  for (int repeat = 0; repeat < 3; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    call();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

}  // namespace bench
