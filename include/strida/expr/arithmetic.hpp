#pragma once

// Arithmetic and casts.

#include <strida/expr/pointwise.hpp>
#include <strida/expr/tags.hpp>
#include <utility>

namespace strida {

template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator+(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::add{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator-(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::subtract{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator*(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::multiply{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator/(A&& a, B&& b) {
  return detail::make_floating(detail::fn::divide{}, std::forward<A>(a), std::forward<B>(b));
}

template <detail::expression X>
auto operator-(X&& x) {
  return detail::make_arithmetic(detail::fn::negate{}, std::forward<X>(x));
}

template <detail::expression X>
auto abs(X&& x) {
  return detail::make_arithmetic(detail::fn::abs{}, std::forward<X>(x));
}

template <detail::expression X>
auto relu(X&& x) {
  return detail::make_arithmetic(detail::fn::relu{}, std::forward<X>(x));
}

/// NaN propagates. Tied arguments share the gradient equally.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto minimum(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::minimum{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto maximum(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::maximum{}, std::forward<A>(a), std::forward<B>(b));
}

/// minimum(maximum(x, low), high). Where x equals a bound, the gradient goes to x.
template <detail::expression X, detail::operand Low, detail::operand High>
auto clamp(X&& x, Low&& low, High&& high) {
  return detail::make_arithmetic(detail::fn::clamp{}, std::forward<X>(x), std::forward<Low>(low),
                                 std::forward<High>(high));
}

/// Rounds to nearest, ties to even. Integer results saturate, and NaN becomes 0. No gradient
/// passes through an integer.
template <detail::element T, detail::expression X>
auto cast(X&& x) {
  return detail::make_typed_pointwise<T>(detail::fn::cast{}, detail::to_node(std::forward<X>(x)));
}

}  // namespace strida
