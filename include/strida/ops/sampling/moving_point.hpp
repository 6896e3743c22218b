#pragma once

// The taps of a point that moves. The rule along an axis is compiled once more, for numbers that
// carry their rate of change. So each weight comes with its derivative along the motion, and each
// first derivative with a second.

#include <strida/core/dims.hpp>
#include <strida/ops/sampling/axis.hpp>

namespace strida::detail::moving {

template <class Real>
struct dual {
  using real = Real;
  Real value;
  Real rate;

  STRIDA_FORMULA dual(Real now = 0, Real change = 0) : value(now), rate(change) {}

  friend STRIDA_FORMULA dual operator-(dual a) { return {-a.value, -a.rate}; }
  friend STRIDA_FORMULA dual operator+(dual a, dual b) {
    return {a.value + b.value, a.rate + b.rate};
  }
  friend STRIDA_FORMULA dual operator-(dual a, dual b) {
    return {a.value - b.value, a.rate - b.rate};
  }
  friend STRIDA_FORMULA dual operator*(dual a, dual b) {
    return {a.value * b.value, a.rate * b.value + a.value * b.rate};
  }
  friend STRIDA_FORMULA dual operator/(dual a, Real b) { return {a.value / b, a.rate / b}; }
  friend STRIDA_FORMULA bool operator<(dual a, dual b) { return a.value < b.value; }
  friend STRIDA_FORMULA bool operator>(dual a, dual b) { return a.value > b.value; }
  STRIDA_FORMULA dual& operator*=(dual b) { return *this = *this * b; }
};

template <class R>
using lane_t = typename R::real;

template <class R, class Number>
STRIDA_FORMULA R splat(Number value) {
  return static_cast<lane_t<R>>(value);
}

template <class R>
STRIDA_FORMULA R floor(R a) {
  return formula::floor(a.value);
}

/// A tie goes to `a`. The rates then agree with the derivatives: a clamped coordinate stands still,
/// and one at a pixel's centre moves on.
template <class R>
STRIDA_FORMULA R lesser(R a, R b) {
  return a.value <= b.value ? a : b;
}
template <class R>
STRIDA_FORMULA R greater(R a, R b) {
  return a.value >= b.value ? a : b;
}

#include <strida/ops/cubic.inl>
#include <strida/ops/sampling/axis.inl>

/// The arrays list the axes as a grid does, x first.
template <class Real, int Axes>
struct tap {
  int64_t pixel[Axes];
  dual<Real> weight;
  dual<Real> derivative[Axes];  // of the weight, by each coordinate
};

/// The gradients of a sum of products with the weights' rates.
template <class Real, int Axes>
struct derivative_sums {
  Real by_position[Axes] = {};
  Real by_direction[Axes] = {};

  STRIDA_FORMULA void add(const tap<Real, Axes>& of, Real product) {
    for (int axis = 0; axis < Axes; ++axis) {
      by_position[axis] += product * of.derivative[axis].rate;
      by_direction[axis] += product * of.derivative[axis].value;
    }
  }
};

/// Calls visit(tap) for each tap inside the image, of `Taps` along each axis.
template <int Taps, class Real, int Axes, class Visit>
STRIDA_FORMULA void for_each_tap(const sample_axis<Real> (&axes)[Axes],
                                 const dual<Real> (&point)[Axes], const Visit& visit) {
  axis_taps<dual<Real>, Taps> along[Axes];
  STRIDA_UNROLL
  for (int axis = 0; axis < Axes; ++axis) along[axis] = taps_of<Taps>(axes[axis], point[axis]);
  STRIDA_NO_UNROLL
  for (int number = 0; number < Taps * Taps * (Axes == 3 ? Taps : 1); ++number) {
    tap<Real, Axes> next{{}, 1, {}};
    for (dual<Real>& derivative : next.derivative) derivative = 1;
    bool inside = true;
    STRIDA_UNROLL
    for (int axis = 0, digits = number; axis < Axes; ++axis, digits /= Taps) {
      const int k = digits % Taps;
      next.pixel[axis] = static_cast<int64_t>(along[axis].index[k].value);
      inside = inside && axes[axis].contains(next.pixel[axis]);
      next.weight *= along[axis].weight[k];
      STRIDA_UNROLL
      for (int by = 0; by < Axes; ++by)
        next.derivative[by] *= by == axis ? along[axis].derivative[k] : along[axis].weight[k];
    }
    if (inside) visit(next);
  }
}

}  // namespace strida::detail::moving
