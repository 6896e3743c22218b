#pragma once

// The one __global__ function. Include it after the vendor's runtime header.

#include <strida/gpu/engine/context.hpp>

namespace strida::detail::gpu {

template <class Kernel>
__global__ void __launch_bounds__(threads_of<Kernel>, resident_blocks_of<Kernel>)
    run_kernel(const Kernel kernel, const int64_t first_block) {
  if constexpr (uses_shared<Kernel>) {
    __shared__ typename Kernel::shared memory;
    kernel(first_block + blockIdx.x, static_cast<int>(threadIdx.x), memory);
  } else {
    kernel(first_block + blockIdx.x, static_cast<int>(threadIdx.x));
  }
}

}  // namespace strida::detail::gpu
