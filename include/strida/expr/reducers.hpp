#pragma once

// How values are combined along axes. A backend provides
//   reduce_into(context, reducer, target, flat, shape)
// which reduces `flat`, of `shape`, along the axes where the target's extent is 1. The target is a
// `destination` or a `gradient_target`. The order of the steps may depend on shapes and strides,
// and on nothing else. A value's position counts along the reduced axes, in row-major order.

#include <strida/core/dims.hpp>
#include <strida/expr/tags.hpp>

namespace strida::detail {

/// The type of a sum or a product of values of type T.
template <class T>
using total_t = std::conditional_t<floating<T> || (wide_unsigned<T> && sizeof(T) == 8), T, int64_t>;

/// The type in which values of type T are reduced or ranked. There are few, to keep the kernels
/// few.
template <class T>
using reduced_t = std::conditional_t<
    floating<T> || std::same_as<compute_t<T>, int>, compute_t<T>,
    std::conditional_t<wide_unsigned<T> && sizeof(T) == 8, std::uint64_t, int64_t>>;

/// Floats are added in double, so a long sum is as accurate as a short one.
template <class Real>
struct sum_reducer {
  using input = Real;
  using accumulator = std::conditional_t<floating<Real>, double, total_t<Real>>;
  using result = Real;
  using step = fn::add;

  accumulator divisor = 1;

  STRIDA_HOST_DEVICE static accumulator identity() { return 0; }
  STRIDA_HOST_DEVICE static accumulator lift(input value, int64_t) { return value; }
  STRIDA_HOST_DEVICE static accumulator combine(accumulator a, accumulator b) {
    return formula::compute(step{}, a, b);
  }
  STRIDA_HOST_DEVICE result finish(accumulator sum) const {
    return static_cast<result>(divisor == 1 ? sum : sum / divisor);
  }
};

template <class Real>
struct product_reducer {
  using input = Real;
  using accumulator = typename sum_reducer<Real>::accumulator;
  using result = Real;
  using step = fn::multiply;

  STRIDA_HOST_DEVICE static accumulator identity() { return 1; }
  STRIDA_HOST_DEVICE static accumulator lift(input value, int64_t) { return value; }
  STRIDA_HOST_DEVICE static accumulator combine(accumulator a, accumulator b) {
    return formula::compute(step{}, a, b);
  }
  STRIDA_HOST_DEVICE result finish(accumulator total) const { return static_cast<result>(total); }
};

/// `Pick` is fn::minimum or fn::maximum. NaN wins.
template <class Real, class Pick>
struct extreme_reducer {
  using input = Real;
  using accumulator = Real;
  using result = Real;
  using step = Pick;

  STRIDA_HOST_DEVICE static accumulator identity() {
    if constexpr (std::same_as<Pick, fn::minimum>) {
      return floating<Real> ? infinity<Real> : highest<Real>;
    } else {
      return floating<Real> ? -infinity<Real> : lowest<Real>;
    }
  }
  STRIDA_HOST_DEVICE static accumulator lift(input value, int64_t) { return value; }
  STRIDA_HOST_DEVICE static accumulator combine(Real a, Real b) {
    return formula::compute(step{}, a, b);
  }
  STRIDA_HOST_DEVICE result finish(accumulator extreme) const { return extreme; }
};

/// The first position of the extreme.
template <class Real, class Pick>
struct position_reducer {
  using extreme = extreme_reducer<Real, Pick>;
  using input = Real;
  using result = int64_t;

  struct accumulator {
    Real value;
    int64_t position;
  };

  STRIDA_HOST_DEVICE static bool beats(Real a, Real b) {
    return b == b && !(std::same_as<Pick, fn::minimum> ? a >= b : a <= b);
  }

  STRIDA_HOST_DEVICE static accumulator identity() {
    return {extreme::identity(), highest<int64_t>};
  }
  STRIDA_HOST_DEVICE static accumulator lift(input value, int64_t position) {
    return {value, position};
  }
  STRIDA_HOST_DEVICE static accumulator combine(accumulator a, accumulator b) {
    if (beats(a.value, b.value)) return a;
    return beats(b.value, a.value) || b.position < a.position ? b : a;
  }
  STRIDA_HOST_DEVICE result finish(accumulator best) const { return best.position; }
};

template <class Reducer>
concept finds_position = requires { typename Reducer::extreme; };

/// The extents of `shape` along the axes that are reduced to give `kept`, and 1 along the others.
template <int Rank>
dims<Rank> reduced_extents(const dims<Rank>& shape, const dims<Rank>& kept) {
  dims<Rank> reduced;
  for (int axis = 0; axis < Rank; ++axis) reduced[axis] = kept[axis] == 1 ? shape[axis] : 1;
  return reduced;
}

}  // namespace strida::detail
