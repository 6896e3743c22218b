#pragma once

// Operators that are defined one output element at a time, and so run on the backends' generic
// schedules. docs/custom-operators.md describes the functor.

#include <strida/expr/flatten.hpp>
#include <strida/expr/pointwise.hpp>
#include <strida/expr/program.hpp>
#include <strida/expr/users_functor.hpp>
#include <utility>

namespace strida {
namespace detail {

/// The base of operators with forward(at, inputs...), which returns one element, and
/// backward(at, upstream, inputs..., gradients...), which adds to the inputs' gradients.
struct generic_operator {
  static constexpr bool fuses_upstream = true;
};

template <class Operator>
concept is_generic = std::is_base_of_v<generic_operator, Operator>;

/// The base of generic operators for which the backends have schedules of their own.
struct tuned_operator : generic_operator {};

/// A backend's last resort asks this. Were a tuned operator let through, the includes would choose
/// its schedule and its checks, and in a program of several files, the linker would.
template <class Operator>
constexpr bool check_runs_by_element() {
  constexpr bool runs = is_generic<Operator> && !std::is_base_of_v<tuned_operator, Operator>;
  static_assert(runs,
                "strida: this operator's header for this backend is not included; "
                "<strida/cpu.hpp>, <strida/cuda.hpp> and <strida/hip.hpp> have them all");
  return runs;
}

/// Outputs that differ along this many leading axes never add to the same element of a gradient.
template <class Operator>
constexpr int independent_axes() {
  if constexpr (requires { Operator::independent_axes; }) {
    return Operator::independent_axes;
  } else {
    return 0;
  }
}

/// An input, as such an operator sees it: a flat tree that is computed where it is read.
template <class Real, class Flat>
class element_reader {
 public:
  using value_type = Real;
  static constexpr int rank = Flat::rank;

  explicit element_reader(const Flat& flat)
      : program_(compile<Real>(flat, rank)), shape_(flat.shape()) {}

  STRIDA_HOST_DEVICE const dims<rank>& shape() const { return shape_; }
  STRIDA_HOST_DEVICE int64_t extent(int axis) const { return shape_[axis]; }

  STRIDA_HOST_DEVICE STRIDA_INLINE Real operator[](const dims<rank>& at) const {
    return static_cast<Real>(value_of(program_.formula, at));
  }

  template <std::integral... Indices>
  STRIDA_HOST_DEVICE STRIDA_INLINE Real operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank, "strida: give one index for each axis");
    return (*this)[dims<rank>{indices...}];
  }

 private:
  template <int Slot, class T>
  STRIDA_HOST_DEVICE STRIDA_INLINE compute_t<T> value_of(input_term<Slot, T>,
                                                         const dims<rank>& at) const {
    const strided_operand& array = program_.operands[Slot];
    int64_t offset = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < rank; ++axis) offset += at[axis] * array.strides[axis];
    return static_cast<compute_t<T>>(reinterpret_cast<const T*>(array.data)[offset]);
  }

  template <class T>
  STRIDA_HOST_DEVICE STRIDA_INLINE T value_of(constant_term<T> term, const dims<rank>&) const {
    return term.value;
  }

  template <class T, class Function, class... Terms>
  STRIDA_HOST_DEVICE STRIDA_INLINE typename call_term<T, Function, Terms...>::real value_of(
      const call_term<T, Function, Terms...>& term, const dims<rank>& at) const {
    return call(term, at, std::index_sequence_for<Terms...>{});
  }

  template <class Term, std::size_t... Index>
  STRIDA_HOST_DEVICE STRIDA_INLINE typename Term::real call(const Term& term, const dims<rank>& at,
                                                            std::index_sequence<Index...>) const {
    return term.on_scalars(value_of(item<Index>(term.terms), at)...);
  }

  decltype(compile<Real>(std::declval<Flat>(), 0)) program_;
  dims<rank> shape_;
};

/// Indices stay integers, and an operator that gives integers reads floats as they are.
template <class Real, class Flat, class T = typename Flat::value_type>
auto read_elements(const Flat& flat) {
  constexpr bool keeps_type = floating<T> ? !floating<Real> : sizeof(T) >= sizeof(int32_t);
  return element_reader<std::conditional_t<keeps_type, compute_t<T>, Real>, Flat>(flat);
}

/// Stands for the gradient of an input with no mark under it.
template <int Rank>
struct ignored_gradient {
  static constexpr bool wanted = false;
  template <class Real>
  STRIDA_HOST_DEVICE void add(const dims<Rank>&, Real) const {}
};

template <class Functor, class Real, class Space>
struct custom_op : generic_operator {
  using real = Real;
  static constexpr const char* name = Functor::name;
  static constexpr int independent_axes = detail::independent_axes<Functor>();
  static constexpr bool fuses(int argument) { return fuses_argument<Functor>(argument); }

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

/// Whether every user's functor between this node and a mark has a derivative.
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
template <class T, class Real, int Rank, class Functor, class Space, class... Args>
constexpr bool has_derivative(
    const operation<T, Real, Rank, custom_op<Functor, Real, Space>, Args...>*) {
  return requires(const Functor& functor, dims<Rank> at, Real upstream,
                  element_reader<Real, view<const Real, Args::rank>>... inputs,
                  ignored_gradient<Args::rank>... gradients) {
    functor.backward(at, upstream, inputs..., gradients...);
  };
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
  return detail::make_typed_operation<detail::at_least_float_t<detail::value_t<First>>, real>(
      detail::custom_op<Functor, real, space>{{}, {functor}}, shape,
      detail::to_node(std::forward<First>(first)), detail::to_node(std::forward<Rest>(rest))...);
}

}  // namespace strida
