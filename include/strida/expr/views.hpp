#pragma once

// The members of `view`, for any expression. All but `reshape` cost nothing.

#include <strida/expr/flatten.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/tags.hpp>
#include <utility>

namespace strida {
namespace detail {

/// A view of no memory, whose members check the arguments and give the shape.
template <class Node>
view<const float, Node::rank> stand_in(const Node& node) {
  return {{}, nullptr, node.shape(), {}};
}

template <class Node, int Rank>
auto stretch_to(const Node& node, const dims<Rank>& shape) {
  return pointwise<typename Node::value_type, Rank, fn::stretch, Node>{
      {}, {}, make_pack(node), shape};
}

/// `node`, stretched to `from`, under the shape `to`. It is copied unless it is a row-major view.
template <class Context, class Node, int From, int To>
auto reshaped(Context& context, Node& node, const dims<From>& from, const dims<To>& to) {
  const auto values = materialize(context, node, from);
  using T = typename decltype(values)::value_type;
  const T* data = values.data();
  if (!is_row_major(values)) {
    const auto copy = temporary<T>(context, from);
    evaluate(context, copy, values);
    data = copy.data();
  }
  return dense_view<typename Context::space>(data, to);
}

template <int Rank>
struct reshape_op : operator_base<schedule::composite> {
  static constexpr const char* name = "reshape";
  static constexpr bool has_flat_form = true;
  static constexpr int claim_to_loop = 0;

  dims<Rank> shape;

  template <class Context, class Arg>
  auto flat(Context& context, Arg& arg) const {
    return reshaped(context, arg, arg.shape(), shape);
  }

  template <std::size_t, class Context, class Upstream, class Arg>
  auto pull_back(Context& context, const Upstream& upstream, Arg& arg) const {
    return reshaped(context, upstream, shape, arg.shape());
  }
};

}  // namespace detail

/// Every `step`th element of [begin, end) along `axis`.
template <detail::expression X>
auto slice(X&& x, int axis, std::int64_t begin, std::int64_t end, std::int64_t step = 1) {
  const auto node = detail::to_node(std::forward<X>(x));
  axis = detail::checked_axis("slice", axis, node.rank);
  const auto shape = detail::stand_in(node).slice(axis, begin, end, step).shape();
  return detail::remap(node, detail::along_axis(node.shape(), axis, begin, shape[axis], step));
}

/// The elements at `index` along `axis`, without that axis.
template <detail::expression X>
auto select(X&& x, int axis, std::int64_t index) {
  constexpr int rank = detail::rank_of<X>;
  const auto node = detail::to_node(std::forward<X>(x));
  axis = detail::checked_axis("select", axis, rank);
  detail::axis_map<rank - 1, rank> map{detail::stand_in(node).select(axis, index).shape()};
  for (int to = 0; to < rank - 1; ++to) map.axes[to] = {to < axis ? to : to + 1, 1};
  map.start[axis] = index;
  return detail::remap(node, map);
}

/// Axis i of the result is axis `order[i]` of `x`.
template <detail::expression X>
auto permute(X&& x, const dims<detail::rank_of<X>>& order) {
  constexpr int rank = detail::rank_of<X>;
  const auto node = detail::to_node(std::forward<X>(x));
  detail::axis_map<rank, rank> map{detail::stand_in(node).permute(order).shape()};
  for (int to = 0; to < rank; ++to) map.axes[to] = {static_cast<int>(order[to] + rank) % rank, 1};
  return detail::remap(node, map);
}

/// The elements of `x` in reverse order along `axis`.
template <detail::expression X>
auto flip(X&& x, int axis) {
  const auto node = detail::to_node(std::forward<X>(x));
  axis = detail::checked_axis("flip", axis, node.rank);
  const std::int64_t extent = node.shape()[axis];
  return detail::remap(node, detail::along_axis(node.shape(), axis, extent - 1, extent, -1));
}

/// Inserts an axis of extent 1, which becomes axis number `axis`.
template <detail::expression X>
auto unsqueeze(X&& x, int axis) {
  constexpr int rank = detail::rank_of<X> + 1;
  const auto node = detail::to_node(std::forward<X>(x));
  axis = detail::checked_axis("unsqueeze", axis, rank);
  return detail::remap(node, detail::insert_axes<rank>(node.shape(), 1U << axis));
}

/// The windows of `size` elements that begin at every `step`th element of `axis`. That axis then
/// numbers the windows, and a new last axis their elements. Nothing is copied.
template <detail::expression X>
auto sliding_windows(X&& x, int axis, std::int64_t size, std::int64_t step = 1) {
  constexpr const char* name = "sliding_windows";
  constexpr int rank = detail::rank_of<X>;
  const auto node = detail::to_node(std::forward<X>(x));
  axis = detail::checked_axis(name, axis, rank);
  const std::int64_t extent = node.shape()[axis];
  if (size < 0 || size > extent) detail::fail(name, "size", detail::join("0 to ", extent), size);
  if (step < 1) detail::fail(name, "step", "at least 1", step);
  detail::axis_map<rank + 1, rank, true> map;
  for (int to = 0; to <= rank; ++to) {
    map.shape[to] = to < rank ? node.shape()[to] : size;
    map.axes[to] = {to < rank ? to : axis, 1};
  }
  map.shape[axis] = (extent - size) / step + 1;
  if (map.shape[axis] > 1) map.axes[axis].step = step;
  detail::check_shape(name, "result", map.shape);
  return detail::remap(node, map);
}

/// Repeats `x` along new leading axes and along axes of extent 1, as NumPy does.
template <detail::expression X, int Rank>
auto broadcast(X&& x, const dims<Rank>& shape) {
  const auto node = detail::to_node(std::forward<X>(x));
  return detail::stretch_to(node, detail::stand_in(node).broadcast(shape).shape());
}

/// The same for a shape in braces.
template <detail::expression X, int Rank>
auto broadcast(X&& x, const detail::any_integer (&shape)[Rank]) {
  return broadcast(std::forward<X>(x), detail::to_dims(shape));
}

/// The elements of `x`, in row-major order, under another shape, of which one extent may be -1.
/// Anything but a row-major array is evaluated into workspace first.
template <detail::expression X, int Rank>
auto reshape(X&& x, const dims<Rank>& shape) {
  using T = detail::value_t<X>;
  const auto node = detail::to_node(std::forward<X>(x));
  const dims<Rank> to = detail::stand_in(node).reshape(shape).shape();
  return detail::make_typed_operation<T, detail::compute_t<T>>(detail::reshape_op<Rank>{{}, to}, to,
                                                               node);
}

/// The same for a shape in braces.
template <detail::expression X, int Rank>
auto reshape(X&& x, const detail::any_integer (&shape)[Rank]) {
  return reshape(std::forward<X>(x), detail::to_dims(shape));
}

}  // namespace strida
