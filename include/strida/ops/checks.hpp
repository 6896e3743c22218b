#pragma once

// Argument checks that several operators share.

#include <cmath>
#include <strida/expr/node.hpp>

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

/// An input may have no images or no channels, but must have pixels to sample.
inline void check_has_pixels(const char* operation, const dims<3>& input) {
  if (input[2] == 0) fail(operation, "input", "shape (N, C, W) with W > 0", input);
}

inline void check_has_pixels(const char* operation, const dims<4>& input) {
  if (input[2] == 0 || input[3] == 0) {
    fail(operation, "input", "shape (N, C, H, W) with H > 0 and W > 0", input);
  }
}

inline void check_has_pixels(const char* operation, const dims<5>& input) {
  if (input[2] == 0 || input[3] == 0 || input[4] == 0)
    fail(operation, "input", "shape (N, C, D, H, W) with D, H and W above 0", input);
}

/// One number for height and width, or two.
struct height_and_width : dims<2> {
  using dims<2>::dims;
  constexpr height_and_width(const dims<2>& each) : dims<2>(each) {}
  template <std::integral Integer>
  constexpr height_and_width(Integer both) : dims<2>(both, both) {}
};

/// An option that must be given: leaving it out of a braced list does not compile.
template <class T>
struct required {
  template <bool Given = false>
  constexpr required() : value() {
    static_assert(Given, "strida: an option with no default was left out");
  }
  constexpr required(T given) : value(given) {}
  STRIDA_HOST_DEVICE constexpr operator T() const { return value; }
  T value;
};

}  // namespace strida::detail
