#pragma once

// Lets one file serve CUDA and HIP, whose runtime calls differ only in their prefix.

#if defined(__HIP__)
#include <strida/hip.hpp>
#define STRIDA_VENDOR(name) hip##name
#else
#include <strida/cuda.hpp>
#define STRIDA_VENDOR(name) cuda##name
#endif

#include <stdexcept>

namespace example::gpu {

#if defined(__HIP__)
using strida::hip::executor, strida::hip::graph, strida::hip::stream;
#else
using strida::cuda::executor, strida::cuda::graph, strida::cuda::stream;
#endif

inline void check(STRIDA_VENDOR(Error_t) status) {
  if (status != STRIDA_VENDOR(Success))
    throw std::runtime_error(STRIDA_VENDOR(GetErrorString)(status));
}

inline bool has_device() {
  int count = 0;
  return STRIDA_VENDOR(GetDeviceCount)(&count) == STRIDA_VENDOR(Success) && count > 0;
}

}  // namespace example::gpu
