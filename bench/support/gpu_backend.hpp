#pragma once

// The GPU's form of cpu_backend.hpp.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "cases/job.hpp"
#include "support/gpu_vendor.hpp"

namespace bench {

using example::gpu::check;
using example::gpu::executor;

inline void use_atomics(executor& ex) { ex.set_determinism(strida::determinism::atomics); }

inline void plain_copy(executor& ex, void* to, const void* from, std::size_t bytes) {
  check(STRIDA_VENDOR(MemcpyAsync)(to, from, bytes, STRIDA_VENDOR(MemcpyDeviceToDevice),
                                   ex.stream()));
}

/// Keeps the device busy for about 0.3 ms.
struct delay {
  __device__ void operator()(std::int64_t) const {
    for (const auto start = clock64(); clock64() - start < 600'000;) continue;
  }
};

/// The median time on the device of a warm call: of 15, or of as many as take 10 ms. Each is queued
/// behind a delay, so that the device does not wait for the host. gpu_peers.py does the same.
inline double seconds_of(executor& ex, const std::function<void()>& call) {
  STRIDA_VENDOR(Event_t) start{}, end{};
  check(STRIDA_VENDOR(EventCreate)(&start));
  check(STRIDA_VENDOR(EventCreate)(&end));
  call();
  std::vector<float> milliseconds;
  for (float spent = 0; spent < 10 && milliseconds.size() < 15; spent += milliseconds.back()) {
    test::cases::for_each_element(ex, 1, delay{});
    check(STRIDA_VENDOR(EventRecord)(start, ex.stream()));
    call();
    check(STRIDA_VENDOR(EventRecord)(end, ex.stream()));
    ex.synchronize();
    check(STRIDA_VENDOR(EventElapsedTime)(&milliseconds.emplace_back(), start, end));
  }
  check(STRIDA_VENDOR(EventDestroy)(start));
  check(STRIDA_VENDOR(EventDestroy)(end));
  std::sort(milliseconds.begin(), milliseconds.end());
  return milliseconds[milliseconds.size() / 2] / 1e3;
}

}  // namespace bench
