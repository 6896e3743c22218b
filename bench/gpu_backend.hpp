#pragma once

// The GPU's form of cpu_backend.hpp.

#include <cstddef>

#include "support/gpu_vendor.hpp"

namespace bench {

using executor = example::gpu::executor;

inline constexpr int batch_scale = 16;
inline constexpr int calls_per_timing = 10;  // so that the wait for the stream is a small part

inline constexpr bool has_atomics = true;
inline void use_atomics(executor& ex) { ex.set_determinism(strida::determinism::atomics); }

inline void plain_copy(executor& ex, void* to, const void* from, std::size_t bytes) {
  example::gpu::check(STRIDA_VENDOR(MemcpyAsync)(to, from, bytes,
                                                 STRIDA_VENDOR(MemcpyDeviceToDevice), ex.stream()));
}

}  // namespace bench
