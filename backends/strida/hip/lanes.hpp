#pragma once

// What a kernel's threads do together.

#include <hip/hip_runtime.h>

#include <strida/gpu/engine/kernel.hpp>

namespace strida::detail::gpu {

struct hip_lanes {
  /// The hardware's floating-point atomics do nothing on fine-grained memory, which a caller's
  /// arrays or workspace may be. Those take a slower loop of compare-and-swap.
  static constexpr bool adds_to_any_memory = false;

  STRIDA_KERNEL static void barrier() { __syncthreads(); }
  STRIDA_KERNEL static int warp_size() { return warpSize; }
  /// A bit for each lane of the wavefront, all of which take part.
  STRIDA_KERNEL static std::uint64_t ballot(bool vote) { return __ballot(vote); }
  /// Every lane of the wavefront takes part.
  template <class T>
  STRIDA_KERNEL static T shuffle_xor(T value, int mask) {
    return __shfl_xor(value, mask);
  }
  template <class T>
  STRIDA_KERNEL static void atomic_add(T* address, T value) {
    atomicAdd(address, value);
  }
  /// `is_own` if the memory came from `allocate`. Plain atomicAdd would not do for the rest, as
  /// -munsafe-fp-atomics turns it into the hardware's.
  template <class Real>
  STRIDA_KERNEL static void atomic_add_real(Real* address, Real value, bool is_own) {
    is_own ? unsafeAtomicAdd(address, value) : safeAtomicAdd(address, value);
  }
  STRIDA_KERNEL static void atomic_or(std::uint32_t* address, std::uint32_t bits) {
    atomicOr(address, bits);
  }
  STRIDA_KERNEL static int32_t atomic_max(int32_t* address, int32_t value) {
    return atomicMax(address, value);
  }
};

}  // namespace strida::detail::gpu
