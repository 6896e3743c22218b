#pragma once

// The executor that goes with the compiler: a GPU's under nvcc and hipcc, and otherwise the CPU's.

#if defined(__CUDACC__) || defined(__HIP__)
#include "gpu_vendor.hpp"
#else
#include <strida/cpu.hpp>
#endif

namespace example {

#if defined(__CUDACC__) || defined(__HIP__)
using gpu::executor;
#else
using strida::cpu::executor;
#endif

}  // namespace example
