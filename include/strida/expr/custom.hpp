#pragma once

// A user's own operator. docs/custom-operators.md describes the functor.

#include <strida/expr/flatten.hpp>
#include <strida/expr/pointwise.hpp>
#include <strida/expr/users_functor.hpp>
#include <utility>

namespace strida {
namespace detail {

template <class Functor, class Real, class Space>
struct custom_op : operator_base<schedule::generic> {
  using real = Real;
  static constexpr const char* name = Functor::name;
  static constexpr int independent_axes = [] {
    if constexpr (requires { Functor::independent_axes; }) {
      return Functor::independent_axes;
    } else {
      return 0;
    }
  }();
  static constexpr bool fuses([[maybe_unused]] int argument) {
    if constexpr (requires { Functor::fuses(argument); }) {
      return Functor::fuses(argument);
    } else {
      return false;
    }
  }

  users_functor<Functor, Space> functor;

  template <int Rank, class... Inputs>
  STRIDA_HOST_DEVICE Real forward(const dims<Rank>& at, const Inputs&... inputs) const {
    return static_cast<Real>(functor.forward(at, inputs...));
  }

  template <int Rank, class... Arguments>
  STRIDA_HOST_DEVICE void backward(const dims<Rank>& at, Real upstream,
                                   const Arguments&... arguments) const {
    functor.backward(at, upstream, arguments...);
  }
};

/// The type whose members a generic operator runs.
template <class Operator>
struct own_functor : std::type_identity<Operator> {};
template <class Functor, class Real, class Space>
struct own_functor<custom_op<Functor, Real, Space>> : std::type_identity<Functor> {};

/// Whether every functor between this node and a mark has a derivative.
template <class Node>
inline constexpr bool differentiable = true;
template <class Indices, class... Args>
inline constexpr bool differentiable<indexed_pack<Indices, Args...>> =
    (differentiable<Args> && ...);

template <class Node>
constexpr bool has_derivative(const Node*) {
  return true;
}
template <class T, int Rank, class Users, class Work, class... Args>
constexpr bool has_derivative(const pointwise<T, Rank, fn::mapped<Users, Work>, Args...>*) {
  return requires(const Users& users, std::conditional_t<true, Work, Args>... args) {
    users.functor.derivative(0, args...);
  };
}
template <class T, class Real, int Rank, is_generic Operator, class... Args>
constexpr bool has_derivative(const operation<T, Real, Rank, Operator, Args...>*) {
  return has_backward<typename own_functor<Operator>::type, Real, Rank, Args...>;
}

template <branch Node>
inline constexpr bool differentiable<Node> =
    !carries_gradient<Node> ||
    (has_derivative(static_cast<const Node*>(nullptr)) && differentiable<decltype(Node::args)>);

}  // namespace detail

/// An operator of your own: an expression of `shape` whose element `at` is
/// functor.forward(at, inputs...). It has the type of the first input.
template <class Functor, int Rank, detail::expression First, detail::expression... Rest>
auto custom(const Functor& functor, const dims<Rank>& shape, First&& first, Rest&&... rest) {
  static_assert(Rank > 0, "strida::custom: the result needs at least one axis");
  using real = detail::real_t<First, Rest...>;
  using space = detail::common_space_t<detail::node_t<First>, detail::node_t<Rest>...>;
  using T = detail::at_least_float_t<detail::value_t<First>>;
  constexpr bool is_whole = requires {
    Functor::name;
  } && detail::has_forward<Functor, real, Rank, detail::node_t<First>, detail::node_t<Rest>...>;
  static_assert(is_whole,
                "strida::custom: the functor needs a static member name, and a member forward(at, "
                "inputs...) const");
  if constexpr (is_whole) {
    return detail::make_typed_operation<T, real>(
        detail::custom_op<Functor, real, space>{{}, {functor}}, shape,
        detail::to_node(std::forward<First>(first)), detail::to_node(std::forward<Rest>(rest))...);
  } else {
    return view<const T, Rank, space>();  // so that there is no other error
  }
}

}  // namespace strida
