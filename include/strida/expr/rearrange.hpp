#pragma once

// Rearrangements that are made of views and joins.

#include <strida/core/checks.hpp>
#include <strida/expr/join.hpp>
#include <strida/expr/reductions.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace strida {
namespace detail {

/// `times` copies along `axis`: of the whole axis, or with `each_element` of each in its place. It
/// is one broadcast into an output whose axis is seen as two.
template <int Rank>
struct repeat_op : operator_base<schedule::composite> {
  const char* name;
  int axis;
  int64_t times;
  bool each_element;

  template <class Context, class Destination, class Arg>
  void lower(Context& context, const Destination& target, Arg& arg) const {
    const auto split = split_in_two(arg.shape());
    const auto copies = remap(flatten(context, arg), with_copies(arg.shape()));
    evaluate(context, split(target.out), substitute(remap_operand(target.epilogue, split), copies));
  }

  template <std::size_t, class Context, class Upstream, class Arg>
  auto pull_back(Context& context, const Upstream& upstream, Arg& arg) const {
    using real = compute_t<typename Arg::value_type>;
    const auto split = split_in_two(arg.shape());
    const auto sums = temporary<real>(context, arg.shape());
    reduce_into(context, sum_reducer<real>{}, plain_destination(with_copies(arg.shape())(sums)),
                remap_operand(upstream, split), split.shape);
    return to_node(sums);
  }

 private:
  int copy_axis() const { return each_element ? axis + 1 : axis; }

  axis_map<Rank + 1, Rank> with_copies(const dims<Rank>& shape) const {
    return insert_axes<Rank + 1>(shape, 1U << copy_axis());
  }

  axis_map<Rank + 1, Rank> split_in_two(const dims<Rank>& shape) const {
    auto map = with_copies(shape);
    map.shape[copy_axis()] = times;
    map.axes[axis] = {axis, map.shape[axis + 1]};
    map.axes[axis + 1] = {axis, 1};
    return map;
  }
};

template <class Node>
auto make_repeat(const char* name, const Node& node, int axis, int64_t times, bool each_element) {
  using T = typename Node::value_type;
  axis = checked_axis(name, axis, Node::rank);
  auto shape = node.shape();
  check_shape(name, "repeats", dims<2>{shape[axis], times});
  shape[axis] *= times;
  return make_typed_operation<T, compute_t<T>>(
      repeat_op<Node::rank>{{}, name, axis, times, each_element}, shape, node);
}

template <int Axis, class Node>
auto tiled_from(const Node& node, const dims<Node::rank>& repeats) {
  if constexpr (Axis == Node::rank) {
    return node;
  } else {
    return tiled_from<Axis + 1>(make_repeat("tile", node, Axis, repeats[Axis], false), repeats);
  }
}

}  // namespace detail

/// `x` without `axis`, whose extent must be 1.
template <detail::expression X>
auto squeeze(X&& x, int axis) {
  axis = detail::checked_axis("squeeze", axis, detail::rank_of<X>);
  if (x.shape()[axis] != 1)
    detail::fail("squeeze", "x", detail::join("an extent of 1 along axis ", axis), x.shape());
  return select(std::forward<X>(x), axis, 0);
}

/// `x` with its axis `source` as axis `destination`, and the others in their order.
template <detail::expression X>
auto moveaxis(X&& x, int source, int destination) {
  constexpr int rank = detail::rank_of<X>;
  source = detail::checked_axis("moveaxis", source, rank);
  destination = detail::checked_axis("moveaxis", destination, rank);
  dims<rank> order;
  for (int to = 0, from = 0; to < rank; ++to) {
    if (from == source) ++from;
    order[to] = to == destination ? source : from++;
  }
  return permute(std::forward<X>(x), order);
}

/// A vector of what `select` gives for each index along `axis`.
template <detail::expression X>
auto unstack(X&& x, int axis = 0) {
  const auto node = detail::to_node(std::forward<X>(x));
  axis = detail::checked_axis("unstack", axis, node.rank);
  std::vector<decltype(select(node, axis, 0))> parts;
  parts.reserve(detail::to_unsigned(node.shape()[axis]));
  for (std::int64_t i = 0; i < node.shape()[axis]; ++i) parts.push_back(select(node, axis, i));
  return parts;
}

/// A tuple of the expressions, each broadcast to the shape that they have together.
template <detail::expression... Xs>
auto broadcast_arrays(Xs&&... xs) {
  const auto shape = detail::broadcast_shapes("broadcast_arrays", xs.shape()...);
  return std::make_tuple(broadcast(std::forward<Xs>(xs), shape)...);
}

/// `x` with each element moved `shift` places along `axis`. Those that pass the end come round.
template <detail::expression X>
auto roll(X&& x, std::int64_t shift, int axis) {
  const auto node = detail::to_node(std::forward<X>(x));
  const std::int64_t extent = node.shape()[detail::checked_axis("roll", axis, node.rank)];
  const std::int64_t cut = extent > 0 ? (extent - shift % extent) % extent : 0;
  return concat(axis, slice(node, axis, cut, extent), slice(node, axis, 0, cut));
}

/// Each element of `x` `repeats` times in a row along `axis`, as NumPy's `repeat` gives it.
template <detail::expression X>
auto repeat(X&& x, std::int64_t repeats, int axis) {
  return detail::make_repeat("repeat", detail::to_node(std::forward<X>(x)), axis, repeats, true);
}

/// All of `x` `repeats` times in a row along `axis`.
template <detail::expression X>
auto tile(X&& x, std::int64_t repeats, int axis) {
  return detail::make_repeat("tile", detail::to_node(std::forward<X>(x)), axis, repeats, false);
}

/// The same with a number for each axis.
template <detail::expression X>
auto tile(X&& x, const dims<detail::rank_of<X>>& repeats) {
  return detail::tiled_from<0>(detail::to_node(std::forward<X>(x)), repeats);
}

/// The step from each element to the next along `axis`, or for bool whether they differ.
template <detail::expression X>
auto diff(X&& x, int axis = -1) {
  const auto node = detail::to_node(std::forward<X>(x));
  const std::int64_t extent = node.shape()[detail::checked_axis("diff", axis, node.rank)];
  const auto later = slice(node, axis, std::min<std::int64_t>(extent, 1), extent);
  const auto earlier = slice(node, axis, 0, std::max<std::int64_t>(extent - 1, 0));
  if constexpr (detail::condition<X>) {
    return later != earlier;
  } else {
    return later - earlier;
  }
}

}  // namespace strida
