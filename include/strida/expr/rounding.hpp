#pragma once

// Rounding, and the division of integers.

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

/// floor(a / b) for integers, and 0 where b is 0.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto floor_divide(A&& a, B&& b) {
  static_assert(!detail::floating<detail::common_t<A, B>>,
                "strida::floor_divide: it takes integers; use floor(a / b)");
  return detail::make_arithmetic(detail::fn::floor_divide{}, std::forward<A>(a),
                                 std::forward<B>(b));
}

/// What `floor_divide` leaves. It has the sign of b, as in Python, and is 0 where b is 0.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator%(A&& a, B&& b) {
  static_assert(!detail::floating<detail::common_t<A, B>>,
                "strida: % takes integers; use a - b * floor(a / b)");
  return detail::make_arithmetic(detail::fn::remainder{}, std::forward<A>(a), std::forward<B>(b));
}

}  // namespace strida
