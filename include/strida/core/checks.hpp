#pragma once

// Checks of numbers and shapes, which expressions and operators share.

#include <cstdint>
#include <strida/core/dims.hpp>
#include <strida/core/error.hpp>
#include <strida/core/float16.hpp>

namespace strida::detail {

// These test the bits, so that they also hold under -ffast-math.
STRIDA_HOST_DEVICE inline bool is_finite(double value) {
  return (bit_cast<std::uint64_t>(value) >> 52U & 0x7ffU) != 0x7ffU;
}
inline bool is_nan(double value) {
  return bit_cast<std::uint64_t>(value) << 1U > std::uint64_t{0x7ff} << 53U;
}

/// Whether the compiler may treat a comparison with NaN as true.
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
inline constexpr bool assumes_no_nan = true;
#else
inline constexpr bool assumes_no_nan = false;
#endif

template <int Rank>
void check_at_least(const char* operation, const char* argument, const dims<Rank>& values,
                    int64_t least) {
  for (int axis = 0; axis < Rank; ++axis) {
    if (values[axis] < least) fail(operation, argument, join("values of at least ", least), values);
  }
}

template <int Rank, int WantedRank>
void check_same_shape(const char* operation, const char* argument, const dims<Rank>& shape,
                      const dims<WantedRank>& wanted) {
  if (!same_shape(shape, wanted)) fail(operation, argument, join("shape ", wanted), shape);
}

}  // namespace strida::detail
