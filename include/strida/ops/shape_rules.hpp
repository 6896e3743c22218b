#pragma once

// An operator has one shape rule: a function template whose parameter is its result's type. The
// operator calls it on `dims`, and its record on lengths that may be a compiler's symbols. So a
// rule only indexes, computes with + - * / and an unqualified `min`, and uses what is here. It
// compares extents only through `surely_less`, and leaves the checks to the operator.

#include <cstdint>
#include <strida/core/dims.hpp>

namespace strida::detail {

template <int Rank>
constexpr int axes_of(const dims<Rank>&) {
  return Rank;
}

template <class Lengths>
int axes_of(const Lengths& shape) {
  return static_cast<int>(shape.size());
}

/// The shape of `axes` axes whose extents are extent(0), extent(1) and so on.
template <class Shape, class Extent>
Shape make_shape(int axes, const Extent& extent) {
  Shape shape;
  if constexpr (requires { shape.resize(axes); }) shape.resize(axes);
  for (int axis = 0; axis < axes; ++axis) shape[axis] = extent(axis);
  return shape;
}

/// The overload for symbols is false unless the compiler can prove it, and so adds no guard.
constexpr bool surely_less(int64_t a, int64_t b) { return a < b; }

}  // namespace strida::detail
