#pragma once

// Functions of the bits of integers, and of floats.

#include <strida/expr/arithmetic.hpp>
#include <strida/expr/map.hpp>
#include <utility>

namespace strida {
namespace detail {

template <class Function, class A, class B>
auto make_bitwise(Function function, A&& a, B&& b) {
  using common = common_t<A, B>;
  static_assert(!floating<common>, "strida: the bit operators take integers or bool");
  constexpr bool shifts = one_of<Function, fn::shift_left, fn::shift_right>;
  using T = std::conditional_t<floating<common> || (shifts && std::same_as<common, bool>), int64_t,
                               common>;
  return make_typed_pointwise<T>(function, to_node(std::forward<A>(a)),
                                 to_node(std::forward<B>(b)));
}

template <fn::number_class Class, class X>
auto make_test(X&& x) {
  return make_typed_pointwise<bool>(fn::classify<Class, blend_t<value_t<X>>>{},
                                    to_node(std::forward<X>(x)));
}

/// Steps in T itself, which for 16 bits is not the type that is computed in.
template <class T>
struct next_towards {
  using real = compute_t<T>;
  using code = std::conditional_t<sizeof(T) == 2, std::int16_t, decltype(formula::code_of(real{}))>;

  STRIDA_HOST_DEVICE real operator()(real from, real to) const {
    const T start = convert<T>(from);
    from = convert<real>(start);
    if (from != from || to != to || from == to) return from == from ? to : from;
    const code bits = from == 0 ? (to < 0 ? lowest<code> : code{}) : bit_cast<code>(start);
    const bool grows = from == 0 || (from < to) == (from > 0);
    return convert<real>(bit_cast<T>(static_cast<code>(grows ? bits + 1 : bits - 1)));
  }

  STRIDA_HOST_DEVICE static real derivative(int by, real, real) { return by == 0 ? 1 : 0; }
};

}  // namespace detail

/// The bits that both integers have, or whether both conditions hold.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator&(A&& a, B&& b) {
  return detail::make_bitwise(detail::fn::bit_and{}, std::forward<A>(a), std::forward<B>(b));
}

/// The bits that either integer has, or whether either condition holds.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator|(A&& a, B&& b) {
  return detail::make_bitwise(detail::fn::bit_or{}, std::forward<A>(a), std::forward<B>(b));
}

/// The bits in which the integers differ, or whether just one condition holds.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator^(A&& a, B&& b) {
  return detail::make_bitwise(detail::fn::bit_xor{}, std::forward<A>(a), std::forward<B>(b));
}

/// `a` times 2^b. A count that is negative, or past the computed type's width, gives 0.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator<<(A&& a, B&& b) {
  return detail::make_bitwise(detail::fn::shift_left{}, std::forward<A>(a), std::forward<B>(b));
}

/// The floor of `a` over 2^b. A count that is negative, or past the width, leaves only the sign.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator>>(A&& a, B&& b) {
  return detail::make_bitwise(detail::fn::shift_right{}, std::forward<A>(a), std::forward<B>(b));
}

/// Each integer with all the bits of its own type turned over, or whether a condition fails.
template <detail::expression X>
auto operator~(X&& x) {
  using T = detail::value_t<X>;
  return std::forward<X>(x) ^
         cast<T>(detail::to_node(std::is_signed_v<T> ? static_cast<T>(-1) : detail::highest<T>));
}

/// Whether each element is NaN.
template <detail::expression X>
auto isnan(X&& x) {
  return detail::make_test<detail::fn::number_class::nan>(std::forward<X>(x));
}

/// Whether each element is infinite.
template <detail::expression X>
auto isinf(X&& x) {
  return detail::make_test<detail::fn::number_class::infinite>(std::forward<X>(x));
}

/// Whether each element is neither infinite nor NaN.
template <detail::expression X>
auto isfinite(X&& x) {
  return detail::make_test<detail::fn::number_class::finite>(std::forward<X>(x));
}

/// Whether each element's sign bit is set, as it is in -0.
template <detail::expression X>
auto signbit(X&& x) {
  return detail::make_test<detail::fn::number_class::negative>(std::forward<X>(x));
}

/// The magnitude of `a`, with the sign of `b`.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto copysign(A&& a, B&& b) {
  return detail::make_floating(detail::fn::copysign{}, std::forward<A>(a), std::forward<B>(b));
}

/// The number of the operands' floating type that follows `a` in the direction of `b`.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto nextafter(A&& a, B&& b) {
  using T = detail::common_t<A, B>;
  static_assert(detail::floating<T>, "strida::nextafter: it takes floating operands");
  return map(detail::next_towards<T>{}, std::forward<A>(a), std::forward<B>(b));
}

}  // namespace strida
