#pragma once

// Powers, logarithms and trigonometry. Each gives an expression in its operands' floating type, or
// in float for integers. docs/expressions.md bounds their errors.

#include <strida/expr/pointwise.hpp>
#include <strida/expr/tags.hpp>
#include <utility>

namespace strida {

/// The square root of each element.
template <detail::expression X>
auto sqrt(X&& x) {
  return detail::make_floating(detail::fn::sqrt{}, std::forward<X>(x));
}

/// The number e to the power of each element.
template <detail::expression X>
auto exp(X&& x) {
  return detail::make_floating(detail::fn::exp{}, std::forward<X>(x));
}

/// The natural logarithm of each element.
template <detail::expression X>
auto log(X&& x) {
  return detail::make_floating(detail::fn::log{}, std::forward<X>(x));
}

/// The logistic function of each element, 1 / (1 + exp(-x)).
template <detail::expression X>
auto sigmoid(X&& x) {
  return detail::make_floating(detail::fn::sigmoid{}, std::forward<X>(x));
}

/// The hyperbolic tangent of each element.
template <detail::expression X>
auto tanh(X&& x) {
  return detail::make_floating(detail::fn::tanh{}, std::forward<X>(x));
}

/// The sine of each element, which is in radians.
template <detail::expression X>
auto sin(X&& x) {
  return detail::make_floating(detail::fn::sin{}, std::forward<X>(x));
}

/// The cosine of each element, which is in radians.
template <detail::expression X>
auto cos(X&& x) {
  return detail::make_floating(detail::fn::cos{}, std::forward<X>(x));
}

/// The tangent of each element, which is in radians.
template <detail::expression X>
auto tan(X&& x) {
  return detail::make_floating(detail::fn::tan{}, std::forward<X>(x));
}

/// The arcsine of each element, from -pi / 2 to pi / 2.
template <detail::expression X>
auto asin(X&& x) {
  return detail::make_floating(detail::fn::asin{}, std::forward<X>(x));
}

/// The arccosine of each element, from 0 to pi.
template <detail::expression X>
auto acos(X&& x) {
  return detail::make_floating(detail::fn::acos{}, std::forward<X>(x));
}

/// The arctangent of each element, from -pi / 2 to pi / 2.
template <detail::expression X>
auto atan(X&& x) {
  return detail::make_floating(detail::fn::atan{}, std::forward<X>(x));
}

/// The angle of each point (b, a), from -pi to pi.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto atan2(A&& a, B&& b) {
  return detail::make_floating(detail::fn::atan2{}, std::forward<A>(a), std::forward<B>(b));
}

/// Each element of `a` to the power `b`. Either may be a number.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto pow(A&& a, B&& b) {
  return detail::make_floating(detail::fn::pow{}, std::forward<A>(a), std::forward<B>(b));
}

}  // namespace strida
