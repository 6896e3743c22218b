#pragma once

// Arithmetic and casts. Each function works element by element, on operands that broadcast by
// NumPy's rule, and gives a lazy expression.

#include <strida/expr/pointwise.hpp>
#include <strida/expr/tags.hpp>
#include <utility>

namespace strida {

/// The sum of two expressions, or of one and a number, in their common type.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator+(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::add{}, std::forward<A>(a), std::forward<B>(b));
}

/// The difference of two expressions, or of one and a number, in their common type.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator-(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::subtract{}, std::forward<A>(a), std::forward<B>(b));
}

/// The product, element by element, in the operands' common type.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator*(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::multiply{}, std::forward<A>(a), std::forward<B>(b));
}

/// The quotient, which for integers is a float. `floor_divide` gives an integer.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator/(A&& a, B&& b) {
  return detail::make_floating(detail::fn::divide{}, std::forward<A>(a), std::forward<B>(b));
}

/// The negative of each element.
template <detail::expression X>
auto operator-(X&& x) {
  return detail::make_arithmetic(detail::fn::negate{}, std::forward<X>(x));
}

/// The same values.
template <detail::expression X>
auto operator+(X&& x) {
  return detail::to_node(std::forward<X>(x));
}

/// Each element times itself.
template <detail::expression X>
auto square(X&& x) {
  return detail::make_arithmetic(detail::fn::square{}, std::forward<X>(x));
}

/// 1 / x, which for integers is a float.
template <detail::expression X>
auto reciprocal(X&& x) {
  return 1 / std::forward<X>(x);
}

/// The magnitude of each element. Its derivative at 0 is 0.
template <detail::expression X>
auto abs(X&& x) {
  return detail::make_arithmetic(detail::fn::abs{}, std::forward<X>(x));
}

/// Each element, or 0 if it is negative. Its derivative at 0 is 0.
template <detail::expression X>
auto relu(X&& x) {
  return detail::make_arithmetic(detail::fn::relu{}, std::forward<X>(x));
}

/// The lesser of each pair of elements. NaN propagates, and ties share the gradient equally.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto minimum(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::minimum{}, std::forward<A>(a), std::forward<B>(b));
}

/// The greater of each pair of elements. NaN propagates, and ties share the gradient equally.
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

/// Each element as a T, rounded to nearest with ties to even. Integer results saturate, and NaN
/// becomes 0. No gradient passes through an integer.
template <detail::element T, detail::expression X>
auto cast(X&& x) {
  return detail::make_typed_pointwise<T>(detail::fn::cast{}, detail::to_node(std::forward<X>(x)));
}

}  // namespace strida
