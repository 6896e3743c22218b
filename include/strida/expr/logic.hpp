#pragma once

// Comparisons, and what takes their results. Operands broadcast, and are compared in their common
// type. The result is an expression of bool, through which no gradient passes.

#include <strida/expr/pointwise.hpp>
#include <strida/expr/tags.hpp>
#include <utility>

namespace strida {
namespace detail {

template <fn::relation Relation, class A, class B>
auto make_comparison(A&& a, B&& b) {
  return make_typed_pointwise<bool>(fn::compare<Relation, compute_t<common_t<A, B>>>{},
                                    to_node(std::forward<A>(a)), to_node(std::forward<B>(b)));
}

template <class T>
concept condition = expression<T> && std::same_as<value_t<T>, bool>;

}  // namespace detail

/// Whether the elements are equal. NaN equals nothing.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator==(A&& a, B&& b) {
  return detail::make_comparison<detail::fn::relation::equal>(std::forward<A>(a),
                                                              std::forward<B>(b));
}

/// Whether the elements differ. NaN differs from everything.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator!=(A&& a, B&& b) {
  return detail::make_comparison<detail::fn::relation::unequal>(std::forward<A>(a),
                                                                std::forward<B>(b));
}

/// Whether each element of `a` is less than that of `b`.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator<(A&& a, B&& b) {
  return detail::make_comparison<detail::fn::relation::less>(std::forward<A>(a),
                                                             std::forward<B>(b));
}

/// Whether each element of `a` is at most that of `b`.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator<=(A&& a, B&& b) {
  return detail::make_comparison<detail::fn::relation::less_equal>(std::forward<A>(a),
                                                                   std::forward<B>(b));
}

/// Whether each element of `a` is greater than that of `b`.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator>(A&& a, B&& b) {
  return detail::make_comparison<detail::fn::relation::greater>(std::forward<A>(a),
                                                                std::forward<B>(b));
}

/// Whether each element of `a` is at least that of `b`.
template <class A, class B>
  requires detail::operand_pair<A, B>
auto operator>=(A&& a, B&& b) {
  return detail::make_comparison<detail::fn::relation::greater_equal>(std::forward<A>(a),
                                                                      std::forward<B>(b));
}

/// Whether both conditions hold. Both are computed everywhere.
template <detail::condition A, detail::condition B>
auto operator&&(A&& a, B&& b) {
  return detail::make_typed_pointwise<bool>(detail::fn::logical_and{},
                                            detail::to_node(std::forward<A>(a)),
                                            detail::to_node(std::forward<B>(b)));
}

/// Whether either condition holds. Both are computed everywhere.
template <detail::condition A, detail::condition B>
auto operator||(A&& a, B&& b) {
  return detail::make_typed_pointwise<bool>(detail::fn::logical_or{},
                                            detail::to_node(std::forward<A>(a)),
                                            detail::to_node(std::forward<B>(b)));
}

/// Whether the condition fails.
template <detail::condition X>
auto operator!(X&& x) {
  return detail::make_typed_pointwise<bool>(detail::fn::compare<detail::fn::relation::equal, int>{},
                                            detail::to_node(std::forward<X>(x)),
                                            detail::to_node(0));
}

/// `a` where the condition holds, and `b` elsewhere. Both are computed everywhere.
template <detail::expression Condition, detail::operand A, detail::operand B>
auto where(Condition&& condition, A&& a, B&& b) {
  static_assert(std::is_same_v<detail::value_t<Condition>, bool>,
                "strida::where: the condition must be bool; compare it with 0");
  return detail::make_typed_pointwise<detail::common_t<A, B>>(
      detail::fn::where{}, detail::to_node(std::forward<Condition>(condition)),
      detail::to_node(std::forward<A>(a)), detail::to_node(std::forward<B>(b)));
}

}  // namespace strida
