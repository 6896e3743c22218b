#pragma once

// The runtime is compiled once for each backend, which the compiler chooses: nvcc, hipcc or any
// other. STRIDA_RUNTIME_VENDOR may instead name a header that declares another GPU's `vendor`.

#if defined(STRIDA_RUNTIME_VENDOR)
#include STRIDA_RUNTIME_VENDOR
#elif defined(__CUDACC__)
#include <strida/cuda/executor.hpp>
#elif defined(__HIP__)
#include <strida/hip/executor.hpp>
#else
#include "runtime/host_executor.hpp"
#endif

#if defined(STRIDA_RUNTIME_VENDOR) || defined(__CUDACC__) || defined(__HIP__)
#define STRIDA_RUNTIME_ON_GPU
#endif

namespace strida::runtime {

#if defined(__CUDACC__)
using vendor = detail::gpu::cuda_runtime;
#elif defined(__HIP__)
using vendor = detail::gpu::hip_runtime;
#endif

#if defined(STRIDA_RUNTIME_ON_GPU)
using executor = detail::gpu::executor<vendor>;
#else
using executor = host_executor;
#endif

using space = executor::space;

}  // namespace strida::runtime
