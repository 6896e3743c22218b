#pragma once

// Makes new trees from old ones.

#include <strida/expr/node.hpp>
#include <strida/expr/tags.hpp>

namespace strida::detail {

/// What stands for a node of the type `Declared`, as a step that works in `Work` must read it. An
/// operator on bytes gives floats, which a step on integers would otherwise cut short.
template <class Work, class Declared, class Values>
decltype(auto) as_declared(const Values& values) {
  if constexpr (floating<typename Values::value_type> && !floating<Declared> && !floating<Work>) {
    return pointwise<Declared, Values::rank, fn::cast, Values>{
        {}, {}, make_pack(values), values.shape()};
  } else {
    return values;
  }
}

template <class T, int Rank, class Function, class... Args, int NewRank, class... Replacements>
auto with_args(const pointwise<T, Rank, Function, Args...>& node, const dims<NewRank>& shape,
               const Replacements&... args) {
  using work = typename fn::work_type<T, Function>::type;
  if constexpr (floating<work> || std::same_as<Function, fn::cast>) {
    return pointwise<T, NewRank, Function, Replacements...>{
        {}, node.function, make_pack(args...), shape};
  } else {
    return pointwise<T, NewRank, Function,
                     std::decay_t<decltype(as_declared<work, typename Args::value_type>(args))>...>{
        {}, node.function, make_pack(as_declared<work, typename Args::value_type>(args)...), shape};
  }
}

template <class Node, int To, int From, bool Overlaps>
auto remap_operand(const Node& node, const axis_map<To, From, Overlaps>& map);

/// A view of `node`. It moves below the pointwise nodes, so it costs no pass.
template <class Node, int To, bool Overlaps>
auto remap(const Node& node, const axis_map<To, Node::rank, Overlaps>& map) {
  if constexpr (is_view<Node>) {
    return map(node);
  } else if constexpr (is_shared_view<Node>) {
    return node.keeping(map(node.borrowed()));
  } else if constexpr (is_scalar<Node>) {
    return node;
  } else if constexpr (is_fused_result<Node>) {
    return fused_result<typename Node::value_type, To>{{}, map.shape};
  } else if constexpr (is_pointwise<Node>) {
    return node.args.apply([&](const auto&... args) {
      return with_args(node, map.shape, remap_operand(args, map)...);
    });
  } else if constexpr (is_viewed<Node>) {
    return remap(item<0>(node.args), map.after(node.map));
  } else {
    return viewed<Node, To, Overlaps>{{}, make_pack(node), map};
  }
}

/// The same, for a node that is broadcast to the map's source.
template <class Node, int To, int From, bool Overlaps>
auto remap_operand(const Node& node, const axis_map<To, From, Overlaps>& map) {
  return remap(node, map.for_operand(node.shape()));
}

/// An epilogue with `values` in the place of its `fused_result`.
template <class Epilogue, class Values>
auto substitute(const Epilogue& epilogue, const Values& values) {
  if constexpr (is_fused_result<Epilogue>) {
    return values;
  } else if constexpr (is_pointwise<Epilogue>) {
    return epilogue.args.apply([&](const auto&... args) {
      return with_args(epilogue, epilogue.shape(), substitute(args, values)...);
    });
  } else {
    return epilogue;
  }
}

}  // namespace strida::detail
