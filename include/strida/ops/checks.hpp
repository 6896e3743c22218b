#pragma once

// Argument checks that several operators share.

#include <cmath>
#include <strida/expr/node.hpp>

namespace strida::detail {

/// Tests the bits, so that it also holds under -ffast-math.
STRIDA_HOST_DEVICE inline bool is_finite(double value) {
  return (bit_cast<std::uint64_t>(value) >> 52U & 0x7ffU) != 0x7ffU;
}

template <int Rank>
void check_at_least(const char* operation, const char* argument, const dims<Rank>& values,
                    int64_t least) {
  for (int axis = 0; axis < Rank; ++axis) {
    if (values[axis] < least) fail(operation, argument, join("values of at least ", least), values);
  }
}

/// An (N, C, H, W) input may have no images or no channels, but must have pixels to sample.
inline void check_has_pixels(const char* operation, const dims<4>& input) {
  if (input[2] == 0 || input[3] == 0) {
    fail(operation, "input", "shape (N, C, H, W) with H > 0 and W > 0", input);
  }
}

}  // namespace strida::detail
