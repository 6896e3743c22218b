#pragma once

// The pointwise vocabulary. functions.inl holds the formulas and their derivatives.

#include <cstddef>
#include <strida/core/scalar_math.hpp>
#include <strida/expr/pointwise.hpp>
#include <utility>

namespace strida {
namespace detail::fn {

// gradient_reads(i, j): whether the derivative by argument i needs the value of argument j. An
// operator whose value no derivative needs is not evaluated during backward.
struct linear {
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }
};
struct nonlinear {
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return true; }
};

// clang-format off
struct add : linear { static constexpr const char* name = "operator+"; };
struct subtract : linear { static constexpr const char* name = "operator-"; };
struct negate : linear { static constexpr const char* name = "operator-"; };
struct abs : nonlinear { static constexpr const char* name = "abs"; };
struct sqrt : nonlinear { static constexpr const char* name = "sqrt"; };
struct exp : nonlinear { static constexpr const char* name = "exp"; };
struct log : nonlinear { static constexpr const char* name = "log"; };
struct relu : nonlinear { static constexpr const char* name = "relu"; };
struct sigmoid : nonlinear { static constexpr const char* name = "sigmoid"; };
struct minimum : nonlinear { static constexpr const char* name = "minimum"; };
struct maximum : nonlinear { static constexpr const char* name = "maximum"; };
// clang-format on

struct multiply {
  static constexpr const char* name = "operator*";
  static constexpr bool gradient_reads(std::size_t by, std::size_t arg) { return arg != by; }
};

struct divide {
  static constexpr const char* name = "operator/";
  static constexpr bool gradient_reads(std::size_t by, std::size_t arg) { return arg + by > 0; }
};

/// Has no formula: an evaluator rounds the argument to the node's type.
struct cast : linear {
  static constexpr const char* name = "cast";
};

/// Maps (upstream gradient, arguments...) to the gradient of argument `By`.
template <class Function, std::size_t By>
struct partial {
  static constexpr const char* name = "backward";
};

}  // namespace detail::fn

namespace detail::formula {
#include <strida/expr/functions.inl>
}

namespace detail {
/// Two operands, not both numbers.
template <class A, class B>
concept operand_pair = operand<A> && operand<B> && (expression<A> || expression<B>);
}  // namespace detail

template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator+(A&& a, B&& b) {
  return detail::make_pointwise(detail::fn::add{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator-(A&& a, B&& b) {
  return detail::make_pointwise(detail::fn::subtract{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator*(A&& a, B&& b) {
  return detail::make_pointwise(detail::fn::multiply{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator/(A&& a, B&& b) {
  return detail::make_pointwise(detail::fn::divide{}, std::forward<A>(a), std::forward<B>(b));
}

/// NaN propagates. Tied arguments share the gradient equally.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto minimum(A&& a, B&& b) {
  return detail::make_pointwise(detail::fn::minimum{}, std::forward<A>(a), std::forward<B>(b));
}

template <class A, class B>
  requires detail::operand_pair<A, B>
auto maximum(A&& a, B&& b) {
  return detail::make_pointwise(detail::fn::maximum{}, std::forward<A>(a), std::forward<B>(b));
}

template <detail::expression X>
auto operator-(X&& x) {
  return detail::make_pointwise(detail::fn::negate{}, std::forward<X>(x));
}

template <detail::expression X>
auto abs(X&& x) {
  return detail::make_pointwise(detail::fn::abs{}, std::forward<X>(x));
}

template <detail::expression X>
auto sqrt(X&& x) {
  return detail::make_pointwise(detail::fn::sqrt{}, std::forward<X>(x));
}

template <detail::expression X>
auto exp(X&& x) {
  return detail::make_pointwise(detail::fn::exp{}, std::forward<X>(x));
}

template <detail::expression X>
auto log(X&& x) {
  return detail::make_pointwise(detail::fn::log{}, std::forward<X>(x));
}

template <detail::expression X>
auto relu(X&& x) {
  return detail::make_pointwise(detail::fn::relu{}, std::forward<X>(x));
}

template <detail::expression X>
auto sigmoid(X&& x) {
  return detail::make_pointwise(detail::fn::sigmoid{}, std::forward<X>(x));
}

/// Rounds to nearest, ties to even. Integer results saturate, and NaN becomes 0.
template <detail::element T, detail::expression X>
auto cast(X&& x) {
  static_assert(detail::floating<T> || detail::mark_count<detail::node_t<X>> == 0,
                "strida: a cast to an integer has no gradient");
  return detail::make_typed_pointwise<T>(detail::fn::cast{}, detail::to_node(std::forward<X>(x)));
}

}  // namespace strida
