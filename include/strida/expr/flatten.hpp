#pragma once

// Lowers a tree to calls on a backend's context. A backend provides, as overloads on its context:
//   evaluate(context, out, flat)                   out = a flat tree, which has no operator in it
//   forward(context, op, destination, args...)     one operator, with the tree above it fused
// An operator's arguments arrive as nodes, and its schedule flattens or materialises those it
// reads.

#include <cstddef>
#include <strida/expr/node.hpp>

namespace strida::detail {

/// Where an operator's values go: out = epilogue, a flat tree with one `fused_result` leaf.
template <class Real, class Out, class Epilogue>
struct destination {
  using real = Real;
  static constexpr int rank = Out::rank;
  Out out;
  Epilogue epilogue;
};

template <class T, class Context, int Rank>
auto temporary(Context& context, const dims<Rank>& shape) {
  return dense_view<typename Context::space>(context.memory.template take<T>(product(shape)),
                                             shape);
}

template <class Context, class Operation, class Out, class Epilogue>
void run_operation(Context& context, Operation& node, const Out& out, const Epilogue& epilogue) {
  const destination<typename Operation::real, Out, Epilogue> target{out, epilogue};
  node.args.apply([&](auto&... args) { forward(context, node.op, target, args...); });
}

template <class T, class Function, class... Args, class... Replacements>
auto with_args(const pointwise<T, Function, Args...>& node, const Replacements&... args) {
  return pointwise<T, Function, Replacements...>{
      {}, node.function, make_pack(args...), node.extents};
}

/// The tree without marks, and with each operator evaluated, once, into workspace.
template <class Context, class Node>
auto flatten(Context& context, Node& node) {
  using type = std::remove_const_t<Node>;
  if constexpr (is_marked<type>) {
    return node.value;
  } else if constexpr (is_pointwise<type>) {
    return node.args.apply(
        [&](auto&... args) { return with_args(node, flatten(context, args)...); });
  } else if constexpr (is_operation<type>) {
    using real = typename type::real;
    if (node.evaluated == nullptr) {
      const auto values = temporary<real>(context, node.shape());
      if (values.size() > 0) {
        run_operation(context, node, values, fused_result<real, type::rank>{{}, node.shape()});
      }
      node.evaluated = values.data();
    }
    return dense_view<typename Context::space, const real>(node.evaluated, node.shape());
  } else {
    return node;
  }
}

/// The node's values, stretched to `shape`, as a view: its own memory if it has any.
template <class Context, class Node, int Rank>
auto materialize(Context& context, Node& node, const dims<Rank>& shape) {
  const auto flat = flatten(context, node);
  if constexpr (is_view<std::remove_const_t<decltype(flat)>>) {
    return flat.broadcast(shape);
  } else {
    using stored = compute_t<typename Node::value_type>;
    const auto values = temporary<stored>(context, flat.shape());
    if (values.size() > 0) evaluate(context, values, flat);
    return to_node(values).broadcast(shape);
  }
}

template <class Context, class Node>
auto materialize(Context& context, Node& node) {
  return materialize(context, node, node.shape());
}

/// Whether only pointwise nodes lie between this node and some operator of rank `Rank`.
template <class Node, int Rank>
inline constexpr bool can_fuse = is_operation<Node> && Node::rank == Rank;
template <class T, class Function, class... Args, int Rank>
inline constexpr bool can_fuse<pointwise<T, Function, Args...>, Rank> =
    (can_fuse<Args, Rank> || ...);

template <int Rank, class T, class Function, class... Args>
constexpr std::size_t first_fusable(const pointwise<T, Function, Args...>*) {
  std::size_t index = 0;
  static_cast<void>(((can_fuse<Args, Rank> || (++index, false)) || ...));
  return index;
}
template <class Node, int Rank>
inline constexpr std::size_t fused_arg = first_fusable<Rank>(static_cast<const Node*>(nullptr));

/// The operator that will own the loop.
template <int Rank, class Node>
auto& loop_owner(Node& node) {
  if constexpr (is_operation<Node>) {
    return node;
  } else {
    return loop_owner<Rank>(item<fused_arg<Node, Rank>>(node.args));
  }
}

/// Like `flatten`, but leaves a `fused_result` where the loop's owner was.
template <int Rank, bool HoldsOwner = true, class Context, class Node>
auto epilogue_of(Context& context, Node& node) {
  if constexpr (!HoldsOwner) {
    return flatten(context, node);
  } else if constexpr (is_operation<Node>) {
    return fused_result<typename Node::real, Rank>{{}, node.shape()};
  } else {
    return [&]<std::size_t... Index, class... Args>(
               indexed_pack<std::index_sequence<Index...>, Args...>& args) {
      return with_args(
          node, epilogue_of<Rank, Index == fused_arg<Node, Rank>>(context, item<Index>(args))...);
    }(node.args);
  }
}

/// out = node, for a non-empty `out`.
template <class Context, class Out, class Node>
void run_tree(Context& context, const Out& out, Node& node) {
  if constexpr (can_fuse<Node, Out::rank>) {
    auto& owner = loop_owner<Out::rank>(node);
    if (owner.shape() == out.shape()) {
      return run_operation(context, owner, out, epilogue_of<Out::rank>(context, node));
    }
  }
  evaluate(context, out, flatten(context, node));
}

}  // namespace strida::detail
