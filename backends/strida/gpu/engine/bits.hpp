#pragma once

// Integer instructions that nvcc offers only under its own names.

#include <bit>
#include <cstdint>
#include <strida/gpu/engine/kernel.hpp>

namespace strida::detail::gpu {

/// Of a mask that is not 0.
STRIDA_KERNEL int lowest_bit(std::uint32_t mask) {
#if defined(__CUDA_ARCH__)
  return __ffs(static_cast<int>(mask)) - 1;
#else
  return __builtin_ctz(mask);
#endif
}

STRIDA_KERNEL int count_bits(std::uint32_t mask) {
#if defined(__CUDA_ARCH__)
  return __popc(mask);
#else
  return __builtin_popcount(mask);
#endif
}

/// The upper 32 bits of the product.
STRIDA_KERNEL std::uint32_t high_product(std::uint32_t a, std::uint32_t b) {
#if defined(__CUDA_ARCH__)
  return __umulhi(a, b);
#else
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32U);
#endif
}

/// The bits that number `count` things.
inline int bits_for(int64_t count) {
  return count > 1 ? static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1))) : 0;
}

}  // namespace strida::detail::gpu
