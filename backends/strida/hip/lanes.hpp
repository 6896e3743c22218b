#pragma once

// What a kernel's threads do together.

#include <hip/hip_runtime.h>

#include <strida/gpu/kernel.hpp>

namespace strida::detail::gpu {

struct hip_lanes {
  STRIDA_KERNEL static void barrier() { __syncthreads(); }
  /// Every lane of the wavefront takes part.
  template <class T>
  STRIDA_KERNEL static T shuffle_xor(T value, int mask) {
    return __shfl_xor(value, mask);
  }
  template <class T>
  STRIDA_KERNEL static void atomic_add(T* address, T value) {
    atomicAdd(address, value);
  }
  STRIDA_KERNEL static int32_t atomic_max(int32_t* address, int32_t value) {
    return atomicMax(address, value);
  }
};

}  // namespace strida::detail::gpu
