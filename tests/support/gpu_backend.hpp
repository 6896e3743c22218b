#pragma once

// The CUDA and HIP form of cpu_backend.hpp.

#include <doctest/doctest.h>

#include <functional>

#include "skip.hpp"
#include "support/gpu_vendor.hpp"

namespace test {

using example::gpu::executor;
using example::gpu::graph;
using example::gpu::stream;

inline constexpr bool emulated = false;
inline const bool needs_device = (has_device = example::gpu::has_device) != nullptr;

inline void for_each_executor(const std::function<void(executor&)>& body) {
  const stream queue;
  for (const auto determinism : {strida::determinism::exact, strida::determinism::atomics}) {
    CAPTURE(determinism);
    executor ex({.stream = queue.handle(), .determinism = determinism});
    body(ex);
  }
}

/// The hardware schedules its warps differently from run to run.
inline void for_each_division_of_work(const std::function<void(executor&)>& body) {
  executor ex;
  for (int run = 0; run < 3; ++run) body(ex);
}

}  // namespace test
