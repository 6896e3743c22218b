#pragma once

// A flat tree as a kernel takes it: a formula, whose type spells the arithmetic, and a plain array
// of operands. The loops around the formula are then the same code for every expression.

#include <algorithm>
#include <cstddef>
#include <strida/expr/node.hpp>

namespace strida::detail {

/// An array, with its strides (in elements) aligned to the axes of the loop that reads it.
struct strided_operand {
  const std::byte* data;
  int element_bytes;
  int64_t strides[max_rank];
};

template <class T, int Rank, class Space>
strided_operand operand_of(const view<T, Rank, Space>& array, int loop_rank = Rank) {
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
  using real = compute_t<T>;
  static constexpr int inputs = (Terms::inputs + ...);
  static constexpr std::size_t element_sizes = (Terms::element_sizes | ...);
  static constexpr std::size_t widest = std::max({sizeof(real), Terms::widest...});
  Function function;
  pack<Terms...> terms;
};

template <class Node>
inline constexpr int input_count = is_scalar<Node> ? 0 : 1;
template <class T, class Function, class... Args>
inline constexpr int input_count<pointwise<T, Function, Args...>> = (input_count<Args> + ...);

template <std::size_t Count, class... Args>
constexpr int inputs_before() {
  constexpr int counts[] = {input_count<Args>...};
  int sum = 0;
  for (std::size_t index = 0; index != Count; ++index) sum += counts[index];
  return sum;
}

struct operand_list {
  strided_operand* operands;
  int loop_rank;
  int fused_slot = -1;
};

/// The term for `node`, whose operands go to the slots from `Slot` on. Numbers become `Real`.
template <int Slot, class Real, class Node>
auto to_term(const Node& node, operand_list& list) {
  using value_type = typename Node::value_type;
  if constexpr (is_scalar<Node>) {
    return constant_term<Real>{convert<Real>(node.value)};
  } else if constexpr (is_pointwise<Node>) {
    return [&]<std::size_t... Index, class... Args>(
               const indexed_pack<std::index_sequence<Index...>, Args...>& args) {
      return [&]<class... Terms>(const Terms&... terms) {
        return call_term<value_type, decltype(node.function), Terms...>{node.function,
                                                                        make_pack(terms...)};
      }(to_term<Slot + inputs_before<Index, Args...>(), compute_t<value_type>>(item<Index>(args),
                                                                               list)...);
    }(node.args);
  } else {
    if constexpr (is_view<Node>) {
      list.operands[Slot] = operand_of(node, list.loop_rank);
    } else {
      list.operands[Slot] = {nullptr, sizeof(value_type), {}};
      list.fused_slot = Slot;
    }
    return input_term<Slot, value_type>{};
  }
}

inline constexpr int max_inputs = 127;

template <class Formula>
struct program {
  static_assert(Formula::inputs <= max_inputs, "strida: an expression reads at most 127 arrays");
  Formula formula;
  strided_operand operands[std::max(Formula::inputs, 1)];
  int fused_slot;  // the operand that an operator's tile supplies, or -1
};

/// The program that gives elements of type `Out` in a loop of `loop_rank` axes.
template <class Out, class Flat>
auto compile(const Flat& flat, int loop_rank) {
  using formula = decltype(to_term<0, compute_t<Out>>(flat, std::declval<operand_list&>()));
  program<formula> result;
  operand_list list{result.operands, loop_rank};
  result.formula = to_term<0, compute_t<Out>>(flat, list);
  result.fused_slot = list.fused_slot;
  return result;
}

}  // namespace strida::detail
