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
using std::acos;
using std::acosh;
using std::asin;
using std::asinh;
using std::atan;
using std::atan2;
using std::atanh;
using std::copysign;
using std::cos;
using std::cosh;
using std::erf;
using std::exp;
using std::expm1;
using std::floor;
using std::fmod;
using std::hypot;
using std::log;
using std::log10;
using std::log1p;
using std::log2;
using std::pow;
using std::rint;
using std::sin;
using std::sinh;
using std::sqrt;
using std::tanh;

template <class R>
using lane_t = R;

/// R, or its unsigned form if it is an integer.
template <class R>
using modular_t =
    typename std::conditional_t<floating<R>, std::type_identity<R>, std::make_unsigned<R>>::type;

template <class R, class Number>
STRIDA_FORMULA R splat(Number value) {
  return static_cast<R>(value);
}

/// A float's bits, as a signed integer.
template <class R>
STRIDA_FORMULA auto code_of(R value) {
  return bit_cast<std::conditional_t<sizeof(R) == 4, int32_t, int64_t>>(value);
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

/// Hides where a value came from, so that the compiler cannot merge the steps before and after.
template <class R>
STRIDA_FORMULA R opaque(R value) {
#if defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+v"(value));
#elif !defined(__CUDA_ARCH__)
  asm("" : "+m"(value));
#endif
  return value;
}

// One correctly rounded operation, which no compiler flag can fuse or approximate.
#if defined(__CUDA_ARCH__)
STRIDA_FORMULA float exact_product(float a, float b) { return __fmul_rn(a, b); }
STRIDA_FORMULA double exact_product(double a, double b) { return __dmul_rn(a, b); }
STRIDA_FORMULA float exact_quotient(float a, float b) { return __fdiv_rn(a, b); }
STRIDA_FORMULA double exact_quotient(double a, double b) { return __ddiv_rn(a, b); }
#else
template <class R>
STRIDA_FORMULA R exact_product(R a, R b) {
  return opaque(opaque(a) * b);
}
template <class R>
STRIDA_FORMULA R exact_quotient(R a, R b) {
  return opaque(a / opaque(b));
}
#endif

/// The name that vectors have for `opaque`.
template <class R>
STRIDA_FORMULA R rounded(R value) {
  return opaque(value);
}

STRIDA_FORMULA double tan(double x) { return std::tan(x); }

STRIDA_FORMULA float tan(float x) {
#if defined(__CUDA_ARCH__)
  // CUDA's tanf keeps an array in local memory for huge arguments; reducing in double does not.
  const double quarters = x * 0.6366197723675814;
  const double whole = std::rint(quarters);
  float sine, cosine;
  sincospif(static_cast<float>(0.5 * (quarters - whole)), &sine, &cosine);
  return std::floor(0.5 * whole) == 0.5 * whole ? sine / cosine : -cosine / sine;
#else
  return std::tan(x);
#endif
}

}  // namespace strida::detail::formula
