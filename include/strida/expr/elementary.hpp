#pragma once

// Powers, logarithms and trigonometry.

#include <strida/expr/pointwise.hpp>
#include <strida/expr/tags.hpp>
#include <utility>

namespace strida {

template <detail::expression X>
auto sqrt(X&& x) {
  return detail::make_floating(detail::fn::sqrt{}, std::forward<X>(x));
}

template <detail::expression X>
auto exp(X&& x) {
  return detail::make_floating(detail::fn::exp{}, std::forward<X>(x));
}

template <detail::expression X>
auto log(X&& x) {
  return detail::make_floating(detail::fn::log{}, std::forward<X>(x));
}

template <detail::expression X>
auto sigmoid(X&& x) {
  return detail::make_floating(detail::fn::sigmoid{}, std::forward<X>(x));
}

template <detail::expression X>
auto tanh(X&& x) {
  return detail::make_floating(detail::fn::tanh{}, std::forward<X>(x));
}

template <detail::expression X>
auto sin(X&& x) {
  return detail::make_floating(detail::fn::sin{}, std::forward<X>(x));
}

template <detail::expression X>
auto cos(X&& x) {
  return detail::make_floating(detail::fn::cos{}, std::forward<X>(x));
}

template <detail::expression X>
auto tan(X&& x) {
  return detail::make_floating(detail::fn::tan{}, std::forward<X>(x));
}

template <detail::expression X>
auto asin(X&& x) {
  return detail::make_floating(detail::fn::asin{}, std::forward<X>(x));
}

template <detail::expression X>
auto acos(X&& x) {
  return detail::make_floating(detail::fn::acos{}, std::forward<X>(x));
}

template <detail::expression X>
auto atan(X&& x) {
  return detail::make_floating(detail::fn::atan{}, std::forward<X>(x));
}

/// The angle of the point (b, a).
template <class A, class B>
  requires detail::operand_pair<A, B>
auto atan2(A&& a, B&& b) {
  return detail::make_floating(detail::fn::atan2{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto pow(A&& a, B&& b) {
  return detail::make_floating(detail::fn::pow{}, std::forward<A>(a), std::forward<B>(b));
}

}  // namespace strida
