#pragma once

// Rounding, and division with a remainder.

#include <strida/expr/pointwise.hpp>
#include <strida/expr/tags.hpp>
#include <utility>

namespace strida {

/// Each element rounded down, in its own type.
template <detail::expression X>
auto floor(X&& x) {
  return detail::make_arithmetic(detail::fn::floor{}, std::forward<X>(x));
}

/// Each element rounded up, in its own type.
template <detail::expression X>
auto ceil(X&& x) {
  return detail::make_arithmetic(detail::fn::ceil{}, std::forward<X>(x));
}

/// Each element rounded to the nearest whole number, in its own type. Ties go to the even one.
template <detail::expression X>
auto round(X&& x) {
  return detail::make_arithmetic(detail::fn::round{}, std::forward<X>(x));
}

/// Each element rounded towards zero, in its own type.
template <detail::expression X>
auto trunc(X&& x) {
  return detail::make_arithmetic(detail::fn::trunc{}, std::forward<X>(x));
}

/// -1, 0 or 1, as each element is negative, zero or positive. NaN stays NaN.
template <detail::expression X>
auto sign(X&& x) {
  return detail::make_arithmetic(detail::fn::sign{}, std::forward<X>(x));
}

/// The floor of the exact a / b. For integers it is 0 where b is 0.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto floor_divide(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::floor_divide{}, std::forward<A>(a),
                                 std::forward<B>(b));
}

/// What `floor_divide` leaves. It has the sign of b, as in Python. Where b is 0, it is 0 for
/// integers and NaN for floats.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator%(A&& a, B&& b) {
  return detail::make_arithmetic(detail::fn::remainder{}, std::forward<A>(a), std::forward<B>(b));
}

}  // namespace strida
