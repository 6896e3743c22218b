#pragma once

// Formulas (the `.inl` files under include/) are written once over a number type. They are compiled
// here, in `detail::formula`, for scalars on host and device, and again by the CPU backend for each
// instruction set's vectors. This header gives the scalar side the vocabulary that both sides
// share.

#include <cmath>
#include <strida/core/config.hpp>
#include <strida/core/element.hpp>

#define STRIDA_SCALAR_FORMULA STRIDA_HOST_DEVICE STRIDA_INLINE
#define STRIDA_FORMULA STRIDA_SCALAR_FORMULA

namespace strida::detail::formula {

using std::abs;
using std::atan;
using std::exp;
using std::floor;
using std::log;
using std::rint;
using std::sqrt;
using std::tan;

template <class R>
using lane_t = R;

template <class R, class Number>
STRIDA_FORMULA R splat(Number value) {
  return static_cast<R>(value);
}

/// Like x86's min and max, these return `b` if either argument is NaN.
template <class R>
STRIDA_FORMULA R lesser(R a, R b) {
  return a < b ? a : b;
}
template <class R>
STRIDA_FORMULA R greater(R a, R b) {
  return a > b ? a : b;
}

/// Hides where a value came from, so that no compiler flag can fuse its product into a later sum.
template <class R>
STRIDA_FORMULA R rounded(R value) {
  volatile R stored = value;
  return stored;
}

}  // namespace strida::detail::formula
