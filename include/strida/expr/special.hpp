#pragma once

// The other logarithms, the hyperbolic functions and the error function. Their types are as in
// elementary.hpp.

#include <strida/expr/pointwise.hpp>
#include <utility>

namespace strida {

/// exp(x) - 1, which is accurate near 0.
template <detail::expression X>
auto expm1(X&& x) {
  return detail::make_floating(detail::fn::expm1{}, std::forward<X>(x));
}

/// log(1 + x), which is accurate near 0.
template <detail::expression X>
auto log1p(X&& x) {
  return detail::make_floating(detail::fn::log1p{}, std::forward<X>(x));
}

/// The logarithm of each element to the base 2.
template <detail::expression X>
auto log2(X&& x) {
  return detail::make_floating(detail::fn::log2{}, std::forward<X>(x));
}

/// The logarithm of each element to the base 10.
template <detail::expression X>
auto log10(X&& x) {
  return detail::make_floating(detail::fn::log10{}, std::forward<X>(x));
}

/// log(exp(a) + exp(b)), which does not overflow.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto logaddexp(A&& a, B&& b) {
  return detail::make_floating(detail::fn::logaddexp{}, std::forward<A>(a), std::forward<B>(b));
}

/// The length of each vector (a, b), whose squares do not overflow. Its derivative at 0 is 0.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto hypot(A&& a, B&& b) {
  return detail::make_floating(detail::fn::hypot{}, std::forward<A>(a), std::forward<B>(b));
}

/// The hyperbolic sine of each element.
template <detail::expression X>
auto sinh(X&& x) {
  return detail::make_floating(detail::fn::sinh{}, std::forward<X>(x));
}

/// The hyperbolic cosine of each element.
template <detail::expression X>
auto cosh(X&& x) {
  return detail::make_floating(detail::fn::cosh{}, std::forward<X>(x));
}

/// The inverse hyperbolic sine of each element.
template <detail::expression X>
auto asinh(X&& x) {
  return detail::make_floating(detail::fn::asinh{}, std::forward<X>(x));
}

/// The inverse hyperbolic cosine of each element.
template <detail::expression X>
auto acosh(X&& x) {
  return detail::make_floating(detail::fn::acosh{}, std::forward<X>(x));
}

/// The inverse hyperbolic tangent of each element.
template <detail::expression X>
auto atanh(X&& x) {
  return detail::make_floating(detail::fn::atanh{}, std::forward<X>(x));
}

/// The error function of each element.
template <detail::expression X>
auto erf(X&& x) {
  return detail::make_floating(detail::fn::erf{}, std::forward<X>(x));
}

/// x (1 + erf(x / sqrt(2))) / 2, as PyTorch's `gelu` is by default.
template <detail::expression X>
auto gelu(X&& x) {
  return detail::make_floating(detail::fn::gelu{}, std::forward<X>(x));
}

}  // namespace strida
