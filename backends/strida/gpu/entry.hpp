#pragma once

// The one __global__ function. Include it after the vendor's runtime header.

#include <strida/gpu/context.hpp>

namespace strida::detail::gpu {

/// Left to itself (0), ptxas spills in the larger kernels to fit a fourth block on a
/// multiprocessor.
template <class Kernel>
inline constexpr int resident_blocks = cooperative<Kernel> ? 3 : 0;

template <class Kernel>
__global__ void __launch_bounds__(block_threads, resident_blocks<Kernel>)
    run_kernel(const Kernel kernel, const int64_t first_block) {
  if constexpr (uses_shared<Kernel>) {
    __shared__ typename Kernel::shared memory;
    kernel(first_block + blockIdx.x, static_cast<int>(threadIdx.x), memory);
  } else {
    kernel(first_block + blockIdx.x, static_cast<int>(threadIdx.x));
  }
}

}  // namespace strida::detail::gpu
