#pragma once

// Lowers a tree to calls on a backend's context. A backend provides, as overloads on its context:
//   evaluate(context, out, flat)                   out = a flat tree, which has no operator in it
//   reduce_into(context, reducer, target, flat, shape)    see reducers.hpp
// and for each tuned operator, those that operator.hpp lists.

#include <cstddef>
#include <strida/expr/copies.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/rewrite.hpp>

namespace strida::detail {

/// Where an operator's values go: out = epilogue, a flat tree with one `fused_result` leaf.
template <class Real, class Out, class Epilogue>
struct destination {
  using real = Real;
  static constexpr int rank = Out::rank;
  Out out;
  Epilogue epilogue;
};

template <class Real, class Out, class Epilogue>
destination<Real, Out, Epilogue> make_destination(const Out& out, const Epilogue& epilogue) {
  return {out, epilogue};
}

/// With nothing fused on top. The operator computes in `Real`, by default the output's type.
template <class Real = void, class Out>
auto plain_destination(const Out& out) {
  using real = std::conditional_t<std::is_void_v<Real>, typename Out::value_type, Real>;
  return make_destination<real>(out, fused_result<real, Out::rank>{{}, out.shape()});
}

template <class T, class Context, int Rank>
auto temporary(Context& context, const dims<Rank>& shape) {
  return dense_view<typename Context::space>(context.memory.template take<T>(product(shape)),
                                             shape);
}

template <class Context, class Operator, class... Args>
void validate(Context&, const Operator&, Args&...) {}

template <class Context, class Root>
void validate_tree(Context& context, Root& root) {
  for_each_node(root, [&]<class Node>(Node& node) {
    if constexpr (is_operation<Node>) {
      node.args.apply([&](auto&... args) { validate(context, node.op, args...); });
    }
  });
}

/// Whether the lowering stores what an operator does not fuse, before its schedule is called. A
/// device's schedules decide for themselves, as they can fuse more.
template <class Context>
inline constexpr bool takes_prepared = std::same_as<typename Context::space, host_space>;

template <class Operator, class Context, class Use, class... Nodes>
void with_arguments(Context& context, const Use& use, Nodes&... nodes);

/// One operator's forward pass, for a non-empty `target`.
template <class Context, class Operator, class Destination, class... Args>
void run_forward(Context& context, const Operator& op, const Destination& target, Args&... args) {
  if constexpr (is_composite<Operator>) {
    constexpr bool lowers = has_lower<Operator, Context, Destination, Args...>;
    static_assert(lowers,
                  "strida: a composite needs a member lower(context, destination, args...) const, "
                  "unless it has only a flat form and no claim to the loop");
    if constexpr (lowers) op.lower(context, target, args...);
  } else if constexpr (takes_prepared<Context>) {
    with_arguments<Operator>(
        context, [&](auto&... flat) { forward(context, op, target, flat...); }, args...);
  } else {
    forward(context, op, target, args...);
  }
}

template <class Context, class Operation, class Destination>
void run_operation(Context& context, Operation& node, const Destination& target) {
  node.args.apply([&](auto&... args) { run_forward(context, node.op, target, args...); });
}

template <class Node>
inline constexpr bool is_flat = !is_marked<Node> && !is_shared_view<Node> && !branch<Node>;
template <class T, int Rank, class Function, class... Args>
inline constexpr bool is_flat<pointwise<T, Rank, Function, Args...>> = (is_flat<Args> && ...);

/// The tree without marks, and with each operator evaluated, once, into workspace.
template <class Context, class Node>
auto flatten(Context& context, Node& node) {
  using type = std::remove_const_t<Node>;
  if constexpr (is_flat<type>) {
    return node;
  } else if constexpr (is_marked<type>) {
    return flatten(context, node.value);
  } else if constexpr (is_shared_view<type>) {
    return node.borrowed();
  } else if constexpr (is_pointwise<type>) {
    return node.args.apply(
        [&](auto&... args) { return with_args(node, node.shape(), flatten(context, args)...); });
  } else if constexpr (is_viewed<type>) {
    return remap(flatten(context, item<0>(node.args)), node.map);
  } else if constexpr (decltype(node.op)::has_flat_form) {
    return node.args.apply([&](auto&... args) { return node.op.flat(context, args...); });
  } else {
    using real = typename type::real;
    progress& state = node.state();
    if (state.values == nullptr) {
      const auto values = temporary<real>(context, node.shape());
      if (values.size() > 0) run_operation(context, node, plain_destination(values));
      state.values = values.data();
    }
    return dense_view<typename Context::space>(static_cast<const real*>(state.values),
                                               node.shape());
  }
}

/// The highest claim of the operators of rank `Rank` that have only pointwise nodes above them.
template <class Node, int Rank>
inline constexpr int claim_to_loop = 0;
template <class T, class Real, int Rank, class Operator, class... Args>
inline constexpr int claim_to_loop<operation<T, Real, Rank, Operator, Args...>, Rank> =
    Operator::claim_to_loop;
template <class T, int NodeRank, class Function, class... Args, int Rank>
inline constexpr int claim_to_loop<pointwise<T, NodeRank, Function, Args...>, Rank> =
    std::max({claim_to_loop<Args, Rank>...});

template <int Rank, class Indices, class... Args>
constexpr std::size_t strongest_claim(const indexed_pack<Indices, Args...>*) {
  constexpr int claims[] = {claim_to_loop<Args, Rank>...};
  return std::max_element(claims, claims + sizeof...(Args)) - claims;
}

template <class Node, int Rank>
inline constexpr std::size_t fused_arg =
    strongest_claim<Rank>(static_cast<const decltype(Node::args)*>(nullptr));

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
          node, node.shape(),
          epilogue_of<Rank, Index == fused_arg<Node, Rank>>(context, item<Index>(args))...);
    }(node.args);
  }
}

/// out = node, for a non-empty `out`.
template <class Context, class Out, class Node>
void run_tree(Context& context, const Out& out, Node& node) {
  if constexpr (claim_to_loop<Node, Out::rank> > 0) {
    auto& owner = loop_owner<Out::rank>(node);
    if (owner.shape() == out.shape() && owner.state().values == nullptr &&
        owner.state().uses == 1) {
      using real = typename std::remove_reference_t<decltype(owner)>::real;
      return run_operation(context, owner,
                           make_destination<real>(out, epilogue_of<Out::rank>(context, node)));
    }
  }
  if constexpr (is_flat<std::remove_const_t<Node>>) {
    evaluate(context, out, node);
  } else {
    evaluate(context, out, flatten(context, node));
  }
}

/// The node's values, stretched to `shape`, as a view: its own memory if it has any.
template <class Context, class Node, int Rank>
auto materialize(Context& context, Node& node, const dims<Rank>& shape) {
  if constexpr (is_view<decltype(flatten(context, node))>) {
    return flatten(context, node).broadcast(shape);
  } else {
    const auto values = temporary<compute_t<typename Node::value_type>>(context, node.shape());
    if (values.size() > 0) run_tree(context, values, node);
    return to_node(values).broadcast(shape);
  }
}

template <class Context, class Node>
auto materialize(Context& context, Node& node) {
  return materialize(context, node, node.shape());
}

/// The node's values as T, in row-major order, in workspace.
template <class T, class Context, class Node>
const T* dense_copy(Context& context, Node node) {
  link_copies(node);
  const auto copy = temporary<T>(context, node.shape());
  if (copy.size() > 0) run_tree(context, copy, node);
  return copy.data();
}

/// The same, in place if they lie so already.
template <class T, class Context, class Node>
const T* dense_values(Context& context, const Node& node) {
  if constexpr (is_marked<Node>) {
    return dense_values<T>(context, node.value);
  } else {
    if constexpr (std::derived_from<Node, view<const T, Node::rank, typename Context::space>>) {
      if (is_row_major(node)) return node.data();
    }
    return dense_copy<T>(context, node);
  }
}

/// Calls write(row-major memory) for an operator's whole result: the output itself if it suits.
template <class Context, class Real, class Out, class Epilogue, class Write>
void write_densely(Context& context, const destination<Real, Out, Epilogue>& target,
                   const Write& write) {
  if constexpr (is_fused_result<Epilogue> && std::same_as<typename Out::value_type, Real>) {
    if (is_row_major(target.out)) return write(target.out.data());
  }
  const auto result = temporary<Real>(context, target.out.shape());
  write(result.data());
  evaluate(context, target.out, substitute(target.epilogue, to_node(result)));
}

/// The flat tree that an operator reads as its argument number `Index`.
template <class Operator, int Index, class Context, class Node>
auto prepare_argument(Context& context, Node& node) {
  if constexpr (Operator::fuses(Index) && is_generic<Operator>) {
    return as_declared<typename Operator::real, typename Node::value_type>(flatten(context, node));
  } else if constexpr (Operator::fuses(Index)) {
    return flatten(context, node);
  } else {
    return materialize(context, node);
  }
}

/// Calls use(flat trees...) with an operator's prepared arguments.
template <class Operator, class Context, class Use, class... Nodes>
void with_arguments(Context& context, const Use& use, Nodes&... nodes) {
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    // Braces keep the order.
    const pack<decltype(prepare_argument<Operator, Index>(context, nodes))...> prepared{
        {prepare_argument<Operator, Index>(context, nodes)}...};
    prepared.apply(use);
  }(std::make_integer_sequence<int, sizeof...(Nodes)>{});
}

}  // namespace strida::detail
