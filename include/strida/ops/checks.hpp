#pragma once

// Argument checks that several operators share.

#include <cmath>
#include <strida/core/checks.hpp>
#include <strida/expr/node.hpp>

namespace strida::detail {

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
