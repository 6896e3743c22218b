#pragma once

// A user's own pointwise function.

#include <strida/expr/arithmetic.hpp>
#include <strida/expr/pointwise.hpp>
#include <strida/expr/tags.hpp>
#include <strida/expr/users_functor.hpp>
#include <utility>

namespace strida {

/// Applies `functor` to the elements of broadcast operands, each in their common computed type. For
/// backward it also needs derivative(by, arguments...), the derivative by argument number `by`.
template <class Functor, detail::operand... Operands>
  requires(detail::expression<Operands> || ...)
auto map(const Functor& functor, Operands&&... operands) {
  using common = detail::common_t<Operands...>;
  using work = detail::compute_t<common>;
  using space = detail::common_space_t<detail::node_t<Operands>...>;
  constexpr bool runs = std::same_as<space, host_space> || !detail::is_one_sided_lambda<Functor>();
  static_assert(
      runs,
      "strida::map: mark the lambda [] STRIDA_HOST_DEVICE (...), and give nvcc --extended-lambda");
  if constexpr (runs) {
    using function = detail::fn::mapped<detail::users_functor<Functor, space>, work>;
    using returned = decltype(functor((static_cast<void>(sizeof(Operands)), work{})...));
    static_assert(detail::element<returned>,
                  "strida::map: the functor must return an element type");
    // 16-bit data stays so, as with the built-in functions.
    using result = std::conditional_t<detail::floating<common> && std::same_as<returned, work>,
                                      common, returned>;
    return detail::make_typed_pointwise<result>(
        function{{}, {functor}}, detail::to_node(std::forward<Operands>(operands))...);
  } else {
    return (detail::to_node(operands) + ...);  // which keeps the assertion the only error
  }
}

}  // namespace strida
