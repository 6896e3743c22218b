#pragma once

// The nodes of an expression tree. Each has a `value_type`, a `space`, a `rank` and a `shape()`,
// and holds its children by value, in `args`. A view of const elements is the ordinary leaf. A
// `shared_view` is a leaf too, until the tree is flattened.

#include <algorithm>
#include <concepts>
#include <strida/core/element.hpp>
#include <strida/core/tensor.hpp>
#include <strida/expr/axis_map.hpp>
#include <strida/expr/pack.hpp>
#include <type_traits>

namespace strida {

/// Not public. It is here so that a node's arithmetic operators are looked up in this namespace.
struct detail_node_base {};

}  // namespace strida

namespace strida::detail {

using node_base = detail_node_base;

/// The space of a node that reads no memory.
struct any_space {};

template <class... Spaces>
struct common_space {
  using type = any_space;
};
template <class First, class... Rest>
struct common_space<First, Rest...> {
  using others = typename common_space<Rest...>::type;
  static_assert(one_of<First, any_space, others> || std::same_as<others, any_space>,
                "strida: the operands lie in different memory spaces; use copy_to");
  using type = std::conditional_t<std::same_as<First, any_space>, others, First>;
};
template <class... Nodes>
using common_space_t = typename common_space<typename Nodes::space...>::type;

/// A number. It is weakly typed: `x * 0.5` has the type of x.
template <class T>
struct scalar : node_base {
  using value_type = T;
  using space = any_space;
  static constexpr int rank = 0;
  static dims<0> shape() { return {}; }

  T value;
};

/// A view that wants its gradient.
template <class Value, class Gradient>
struct marked : node_base {
  using value_type = typename Value::value_type;
  using space = common_space_t<Value, Gradient>;
  static constexpr int rank = Value::rank;
  const dims<rank>& shape() const { return value.shape(); }

  Value value;
  Gradient gradient;
  bool accumulate;
};

/// Applies `Function` element by element to broadcast arguments, and gives values of type T.
template <class T, int Rank, class Function, class... Args>
struct pointwise : node_base {
  using value_type = T;
  using space = common_space_t<Args...>;
  static constexpr int rank = Rank;
  const dims<rank>& shape() const { return extents; }

  Function function;
  pack<Args...> args;
  dims<rank> extents;
};

/// Tells the copies of one operation from other operations. Each shared library may have a counter
/// of its own, so its address counts too.
struct identity {
  const std::uint64_t* counter = nullptr;
  std::uint64_t number = 0;

  static identity next() {
    static std::uint64_t made = 0;
    return {&made, __atomic_add_fetch(&made, 1, __ATOMIC_RELAXED)};
  }

  bool operator==(const identity&) const = default;
};

/// What a running call knows of an operation. Its copies in the tree have it in common.
struct progress {
  int uses = 1;
  void* values = nullptr;    ///< in workspace, once they are computed
  void* gradient = nullptr;  ///< likewise, the sum of its uses' gradients so far
};

/// An operator applied to its arguments. It computes in `Real` and gives values of type T.
template <class T, class Real, int Rank, class Operator, class... Args>
struct operation : node_base {
  using value_type = T;
  using real = Real;
  using space = common_space_t<Args...>;
  static constexpr int rank = Rank;
  const dims<rank>& shape() const { return extents; }

  Operator op;
  pack<Args...> args;
  dims<rank> extents;
  identity made_as = identity::next();
  // These change only in a running call's private copy of the tree.
  progress own = {};
  progress* common = nullptr;

  progress& state() { return common != nullptr ? *common : own; }
};

/// A view of a mark or of an operator. Views of other nodes are pushed down to their leaves.
template <class Arg, int Rank, bool Overlaps>
struct viewed : node_base {
  using value_type = typename Arg::value_type;
  using space = typename Arg::space;
  static constexpr int rank = Rank;
  static constexpr bool overlaps = Overlaps;
  const dims<rank>& shape() const { return map.shape; }

  pack<Arg> args;
  axis_map<Rank, Arg::rank, Overlaps> map;
};

/// Stands for an operator's output in the pointwise tree that is fused on top of it.
template <class Real, int Rank>
struct fused_result : node_base {
  using value_type = Real;
  using space = any_space;
  static constexpr int rank = Rank;
  const dims<rank>& shape() const { return extents; }

  dims<rank> extents;
};

template <class Node>
inline constexpr bool is_scalar = false;
template <class T>
inline constexpr bool is_scalar<scalar<T>> = true;

template <class Node>
inline constexpr bool is_marked = false;
template <class Value, class Gradient>
inline constexpr bool is_marked<marked<Value, Gradient>> = true;

template <class Node>
inline constexpr bool is_pointwise = false;
template <class T, int Rank, class Function, class... Args>
inline constexpr bool is_pointwise<pointwise<T, Rank, Function, Args...>> = true;

template <class Node>
inline constexpr bool is_operation = false;
template <class T, class Real, int Rank, class Operator, class... Args>
inline constexpr bool is_operation<operation<T, Real, Rank, Operator, Args...>> = true;

template <class Node>
inline constexpr bool is_viewed = false;
template <class Arg, int Rank, bool Overlaps>
inline constexpr bool is_viewed<viewed<Arg, Rank, Overlaps>> = true;

template <class Node>
inline constexpr bool is_fused_result = false;
template <class Real, int Rank>
inline constexpr bool is_fused_result<fused_result<Real, Rank>> = true;

template <class Node>
concept branch = requires(Node& node) { node.args; };

/// How many `with_grad` leaves a tree has.
template <class Node>
inline constexpr int mark_count = is_marked<Node> ? 1 : 0;
template <branch Node>
inline constexpr int mark_count<Node> = mark_count<decltype(Node::args)>;
template <class Indices, class... Args>
inline constexpr int mark_count<indexed_pack<Indices, Args...>> = (0 + ... + mark_count<Args>);

/// Whether a gradient flows from this node to some mark. It stops at booleans and integers.
template <class Node>
inline constexpr bool carries_gradient = is_marked<Node>;
template <branch Node>
inline constexpr bool carries_gradient<Node> =
    floating<typename Node::value_type> && carries_gradient<decltype(Node::args)>;
template <class Indices, class... Args>
inline constexpr bool carries_gradient<indexed_pack<Indices, Args...>> =
    (carries_gradient<Args> || ...);

template <class T>
concept number =
    std::is_arithmetic_v<std::remove_cvref_t<T>> || narrow_float<std::remove_cvref_t<T>>;

/// A view, a tensor or a lazy expression. A stream before `<<` may be of an incomplete type.
template <class T>
concept expression = array<T> || std::is_convertible_v<std::remove_cvref_t<T>*, node_base*>;

template <class T>
concept operand = expression<T> || number<T>;

template <operand Operand>
auto to_node(Operand&& source) {
  using type = std::remove_cvref_t<Operand>;
  if constexpr (number<type>) {
    using whole =
        std::conditional_t<wide_unsigned<type> && sizeof(type) == 8, std::uint64_t, int64_t>;
    using stored = std::conditional_t<std::is_integral_v<type>, whole, double>;
    return scalar<stored>{{}, static_cast<stored>(source)};
  } else if constexpr (array<type>) {
    static_assert(element<typename type::value_type>,
                  "strida: elements must be float, double, half, bfloat16, bool or an integer of 8 "
                  "to 64 bits, and not char");
    using leaf = view<const typename type::value_type, type::rank, typename type::space>;
    const leaf values(borrow(std::forward<Operand>(source)));
    if constexpr (is_shared_view<type>) {
      return source.keeping(values);
    } else {
      return values;
    }
  } else {
    return source;
  }
}

/// A class, because nvcc 12 mistakes an alias of this `decltype` for one in the standard library.
template <class Operand>
struct node_of {
  using type = decltype(to_node(std::declval<Operand>()));
};
template <class Operand>
using node_t = typename node_of<Operand>::type;

template <class Operand>
using value_t = typename node_t<Operand>::value_type;

template <class Operand>
inline constexpr int rank_of = std::remove_cvref_t<Operand>::rank;

/// The operand's node. If its rank is wrong, which the caller asserts, an empty view of the right
/// rank takes its place, so that the assertion is the only error.
template <int Rank, expression Operand>
auto to_node_of_rank(Operand&& source) {
  if constexpr (rank_of<Operand> == Rank) {
    return to_node(std::forward<Operand>(source));
  } else {
    return view<const value_t<Operand>, Rank, typename node_t<Operand>::space>();
  }
}

template <class Indices>
inline constexpr bool holds_indices =
    std::signed_integral<value_t<Indices>> && sizeof(value_t<Indices>) >= sizeof(int32_t);

template <class... Operands>
inline constexpr bool any_double = (std::same_as<value_t<Operands>, double> || ...);

/// The type that an operator over these operands computes in.
template <class... Operands>
using real_t = std::conditional_t<any_double<Operands...>, double, float>;

/// Calls visit(node) on every node of a tree, children first.
template <class Node, class Visit>
void for_each_node(Node& node, const Visit& visit) {
  if constexpr (branch<Node>) {
    node.args.apply([&](auto&... args) { (for_each_node(args, visit), ...); });
  }
  visit(node);
}

}  // namespace strida::detail
