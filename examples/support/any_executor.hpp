#pragma once

// The executor that goes with the compiler: a GPU's under nvcc and hipcc, and otherwise the CPU's.
// EXAMPLE_ON_ASCEND asks for an NPU's.

#if defined(__CUDACC__) || defined(__HIP__)
#include "gpu_vendor.hpp"
#elif defined(EXAMPLE_ON_ASCEND)
#include <strida/ascend.hpp>
#else
#include <strida/cpu.hpp>
#endif

namespace example {

#if defined(__CUDACC__) || defined(__HIP__)
using gpu::executor;
#elif defined(EXAMPLE_ON_ASCEND)
using strida::ascend::executor;
#else
using strida::cpu::executor;
#endif

}  // namespace example
