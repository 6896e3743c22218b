#pragma once

// What a kernel's threads do together.

#include <cuda_runtime.h>

#include <strida/gpu/engine/kernel.hpp>

namespace strida::detail::gpu {

struct cuda_lanes {
  static constexpr bool adds_to_any_memory = true;

  STRIDA_KERNEL static void barrier() { __syncthreads(); }
  STRIDA_KERNEL static int warp_size() { return 32; }
  /// A bit for each lane of the warp, all of which take part.
  STRIDA_KERNEL static std::uint64_t ballot(bool vote) { return __ballot_sync(0xffffffffU, vote); }
  /// Every lane of the warp takes part.
  template <class T>
  STRIDA_KERNEL static T shuffle_xor(T value, int mask) {
    return __shfl_xor_sync(0xffffffffU, value, mask);
  }
  template <class T>
  STRIDA_KERNEL static void atomic_add(T* address, T value) {
    atomicAdd(address, value);
  }
  template <class Real>
  STRIDA_KERNEL static void atomic_add_real(Real* address, Real value, bool /*is_own*/) {
    atomicAdd(address, value);
  }
  STRIDA_KERNEL static void atomic_or(std::uint32_t* address, std::uint32_t bits) {
    atomicOr(address, bits);
  }
  STRIDA_KERNEL static int32_t atomic_max(int32_t* address, int32_t value) {
    return atomicMax(address, value);
  }
};

}  // namespace strida::detail::gpu
