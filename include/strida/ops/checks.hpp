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

/// An option that is one number for all the axes, or a number for each.
template <int Axes>
struct axis_sizes : dims<Axes> {
  int given = Axes;  ///< how many numbers there were

  constexpr axis_sizes() = default;
  constexpr axis_sizes(const dims<Axes>& each) : dims<Axes>(each) {}

  template <std::integral Integer>
  constexpr axis_sizes(Integer all) : given(1) {
    for (int axis = 0; axis < Axes; ++axis) (*this)[axis] = static_cast<int64_t>(all);
  }

  /// Fewer numbers than axes are those of the last axes.
  template <std::integral... Integers>
    requires(sizeof...(Integers) > 1 && sizeof...(Integers) <= Axes)
  constexpr axis_sizes(Integers... each) : given(sizeof...(Integers)) {
    int axis = Axes - given;
    (((*this)[axis++] = static_cast<int64_t>(each)), ...);
  }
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
