#pragma once

// A flat tree as a kernel takes it: a formula, whose type spells the arithmetic, and a plain array
// of operands. The loops around the formula are then the same code for every expression.

#include <algorithm>
#include <cstddef>
#include <strida/expr/node.hpp>
#include <strida/expr/tags.hpp>

namespace strida::detail {

/// An array, with its strides (in elements) aligned to the axes of the loop that reads it.
struct strided_operand {
  const std::byte* data;
  int element_bytes;
  int64_t strides[max_rank];
};

template <class T, int Rank, class Space>
[[gnu::noinline]] strided_operand operand_of(const view<T, Rank, Space>& array,
                                             int loop_rank = Rank) {
  strided_operand result{reinterpret_cast<const std::byte*>(array.data()), sizeof(T), {}};
  for (int axis = 0; axis < Rank; ++axis) {
    result.strides[axis + loop_rank - Rank] = array.extent(axis) == 1 ? 0 : array.stride(axis);
  }
  return result;
}

// The terms of a formula. Each gives a value of type `real`; `widest` is the size of the largest
// such type in it, `inputs` is the number of operands that it reads, and `element_sizes` is the
// bitwise or of their elements' sizes.

template <int Slot, class T>
struct input_term {
  using real = compute_t<T>;
  static constexpr int inputs = 1;
  static constexpr std::size_t element_sizes = sizeof(T);
  static constexpr std::size_t widest = sizeof(real);
};

template <class Real>
struct constant_term {
  using real = Real;
  static constexpr int inputs = 0;
  static constexpr std::size_t element_sizes = 0;
  static constexpr std::size_t widest = sizeof(real);
  Real value;
};

template <class T, class Function, class... Terms>
struct call_term {
  using work = typename fn::work_type<T, Function>::type;
  using real = std::conditional_t<fn::is_users<Function>, compute_t<T>, work>;
  static constexpr int inputs = (Terms::inputs + ...);
  static constexpr std::size_t element_sizes = (Terms::element_sizes | ...);
  static constexpr std::size_t widest = std::max({sizeof(real), sizeof(work), Terms::widest...});

  Function function;
  pack<Terms...> terms;

  template <class... Values>
  STRIDA_HOST_DEVICE STRIDA_INLINE real on_scalars(Values... values) const {
    if constexpr (std::is_same_v<Function, fn::cast>) {
      return static_cast<real>(convert<T>(values...));
    } else if constexpr (fn::is_users<Function>) {
      return static_cast<real>(function.on_scalars(static_cast<work>(values)...));
    } else {
      return formula::compute(function, static_cast<work>(values)...);
    }
  }
};

template <class Node>
inline constexpr int input_count = is_scalar<Node> ? 0 : 1;
template <class T, int Rank, class Function, class... Args>
inline constexpr int input_count<pointwise<T, Rank, Function, Args...>> = (input_count<Args> + ...);

template <std::size_t Count, class... Args>
constexpr int inputs_before() {
  constexpr int counts[] = {input_count<Args>...};
  int sum = 0;
  for (std::size_t index = 0; index != Count; ++index) sum += counts[index];
  return sum;
}

inline constexpr int max_inputs = 127;

/// The slot of the `fused_result` in a flat tree, or a negative number.
template <class Node>
inline constexpr int fused_slot_of = is_fused_result<Node> ? 0 : -max_inputs - 1;
template <class T, int Rank, class Function, class... Args>
inline constexpr int fused_slot_of<pointwise<T, Rank, Function, Args...>> = [] {
  int before = 0;
  int slot = -max_inputs - 1;
  ((slot = fused_slot_of<Args> >= 0 ? before + fused_slot_of<Args> : slot,
    before += input_count<Args>),
   ...);
  return slot;
}();

/// The term for `node`, whose operands are in the slots from `Slot` on. Numbers become `Real`.
template <int Slot, class Real, class Node>
STRIDA_INLINE auto to_term(const Node& node) {
  using value_type = typename Node::value_type;
  if constexpr (is_scalar<Node>) {
    return constant_term<Real>{convert<Real>(node.value)};
  } else if constexpr (is_pointwise<Node>) {
    using function = decltype(node.function);
    using work = typename fn::work_type<value_type, function>::type;
    return [&]<std::size_t... Index, class... Args>(
               const indexed_pack<std::index_sequence<Index...>, Args...>& args) {
      return call_term<value_type, function,
                       decltype(to_term<Slot + inputs_before<Index, Args...>(), work>(
                           item<Index>(args)))...>{
          node.function,
          {{to_term<Slot + inputs_before<Index, Args...>(), work>(item<Index>(args))}...}};
    }(node.args);
  } else {
    return input_term<Slot, value_type>{};
  }
}

template <class Formula>
struct program {
  static_assert(Formula::inputs <= max_inputs, "strida: an expression reads at most 127 arrays");

  program() = default;
  template <class Flat>
  program(const Formula& terms, const Flat& flat, int loop_rank)
      : formula(terms), fused_slot(fused_slot_of<Flat>) {
    strided_operand* next = operands;
    for_each_node(flat, [&]<class Node>(const Node& node) {
      if constexpr (is_view<Node>) *next++ = operand_of(node, loop_rank);
      if constexpr (is_fused_result<Node>)
        *next++ = {nullptr, sizeof(typename Node::value_type), {}};
    });
  }

  Formula formula;
  strided_operand operands[std::max(Formula::inputs, 1)];
  int fused_slot;  // the operand that an operator's tile supplies, or a negative number
};

/// The formula that gives elements of type `Out`. A lone number is true unless it is zero.
template <class Out, class Flat>
STRIDA_INLINE auto formula_of(const Flat& flat) {
  return to_term<0, std::conditional_t<std::same_as<Out, bool>, double, compute_t<Out>>>(flat);
}

template <class Out, class Flat>
auto compile(const Flat& flat, int loop_rank) {
  return program(formula_of<Out>(flat), flat, loop_rank);
}

}  // namespace strida::detail
