#pragma once

#include <cstdint>
#include <strida/expr/assign.hpp>
#include <strida/expr/gather.hpp>
#include <strida/expr/logic.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/reducers.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/checks.hpp>
#include <strida/ops/ranking/order.hpp>
#include <utility>

namespace strida {

/// The options of `topk`.
struct topk_options {
  int axis = -1;        ///< the one to rank along; a negative one counts from the end
  bool largest = true;  ///< whether the best are the largest, and not the smallest
};

/// What `topk`, `soft_nms`, `knn` and `three_nn` return.
template <class T, class Index, int Rank, class Space>
struct values_and_indices {
  tensor<T, Rank, Space> values;       ///< the best first
  tensor<Index, Rank, Space> indices;  ///< the place that each came from
};

namespace detail {

template <class Shape>
Shape topk_shape(Shape x, int axis, const auto& k) {
  x[axis] = k;
  return x;
}

/// out(line, i) is the place of the line's i-th best value, or -1 if it has too few.
template <class T>
struct topk_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "topk";

  bool largest;

  STRIDA_HOST_DEVICE order_key_t<T> key(T value) const {
    return largest ? descending_key(value) : ~descending_key(value);
  }
};

/// The map that makes `axis` the last.
template <int Rank>
axis_map<Rank, Rank> moved_last(const dims<Rank>& shape, int axis) {
  axis_map<Rank, Rank> map;
  for (int to = 0; to < Rank; ++to) {
    const int from = to + 1 == Rank ? axis : to < axis ? to : to + 1;
    map.shape[to] = shape[from];
    map.axes[to] = {from, 1};
  }
  return map;
}

/// The node's values in row-major order, in the type that they are ranked in.
template <class Context, class Node>
auto lines_of(Context& context, const Node& node) {
  using T = reduced_t<typename Node::value_type>;
  return dense_view<typename Context::space>(dense_values<T>(context, node), node.shape());
}

/// The int32_t places of the `k` best of each of those lines, of which there is at least one.
template <class Context, class T, int Rank, class Space>
auto best_places(Context& context, const view<const T, Rank, Space>& lines, int64_t k,
                 bool largest) {
  const auto places = temporary<int32_t>(context, topk_shape(lines.shape(), Rank - 1, k));
  const int64_t count = places.size() / k;
  const auto rows = dense_view<Space>(lines.data(), dims<2>{count, lines.extent(Rank - 1)});
  run_forward(context, topk_op<T>{{}, largest},
              plain_destination(dense_view<Space>(places.data(), dims<2>{count, k})), rows);
  return to_node(places);
}

/// Writes the values at those places, and the places. A backend may overload it.
template <class Context, class Values, class Indices, class Lines, class Places>
void store_best(Context& context, const Values& values, const Indices& indices, const Lines& lines,
                const Places& places) {
  auto chosen = strida::gather(lines, -1, places);
  run_tree(context, values, chosen);
  evaluate(context, indices, places);
}

/// `axis` is the last in all three.
template <class Context, class Values, class Indices, class Node>
void run_topk(Context& context, const Values& values, const Indices& indices, const Node& node,
              bool largest) {
  const int64_t k = values.extent(Node::rank - 1);
  const int64_t length = node.shape()[Node::rank - 1];
  const auto lines = lines_of(context, node);
  store_best(context, values, indices, lines, best_places(context, lines, k, largest));
  using stored = typename Values::value_type;
  using worst_t = std::conditional_t<floating<stored>, double, stored>;
  using most = extreme_reducer<worst_t, fn::maximum>;
  using least = extreme_reducer<worst_t, fn::minimum>;
  if (k > length) {
    evaluate(context, values.slice(-1, length, k),
             to_node(largest ? most::identity() : least::identity()));
  }
}

}  // namespace detail

/// Fills `values` and `indices` with the best elements of `x` along an axis, best first, and their
/// places. NaN is the largest, and of equal values the earlier is the better. The outputs' extent
/// is k. Where `x` has fewer, the index is -1 and the value the worst of its type. On a GPU it
/// neither allocates nor waits.
template <detail::executor Executor, detail::array Values, detail::array Indices,
          detail::expression X>
void topk(Executor& ex, Values&& values, Indices&& indices, const X& x,
          const topk_options& options = {}) {
  constexpr const char* name = "topk";
  constexpr int rank = detail::rank_of<X>;
  static_assert(rank > 0 && detail::rank_of<Values> == rank && detail::rank_of<Indices> == rank &&
                    detail::holds_indices<const Indices&>,
                "strida::topk: the values, and the int32_t or int64_t indices, have the rank of x");
  const auto node = detail::to_node(x);
  const auto best = detail::borrow_writable(std::forward<Values>(values));
  const auto places = detail::borrow_writable(std::forward<Indices>(indices));
  const int axis = detail::checked_axis(name, options.axis, rank);
  const auto shape = detail::topk_shape(node.shape(), axis, best.extent(axis));
  detail::check_same_shape(name, "values", best.shape(), shape);
  detail::check_same_shape(name, "indices", places.shape(), shape);
  detail::check_shape(name, "x", node.shape(), detail::highest<std::int32_t>);
  detail::check_writable(name, "values", best, aliasing::check);
  detail::check_writable(name, "indices", places, aliasing::check);
  detail::check_inputs(name, "values", best, node, false);
  detail::check_inputs(name, "indices", places, detail::to_node(best), false);
  if (best.size() == 0) return;
  const auto last = detail::moved_last(shape, axis);
  const auto lines = detail::remap(node, detail::moved_last(node.shape(), axis));
  detail::run_on<decltype(best), decltype(places), decltype(node)>(ex, [&](auto& context) {
    detail::run_topk(context, last(best), last(places), lines, options.largest);
  });
}

/// Returns the `k` best elements of `x` along an axis, best first, and their int64_t places. Both
/// have the shape of `x`, with `k` along that axis, where `x` must have at least as many.
template <detail::executor Executor, detail::expression X>
auto topk(Executor& ex, const X& x, std::int64_t k, const topk_options& options = {}) {
  using T = detail::value_t<const X&>;
  const dims<X::rank> in = x.shape();
  const int axis = detail::checked_axis("topk", options.axis, X::rank);
  if (k < 0 || k > in[axis]) detail::fail("topk", "k", detail::join("0 to ", in[axis]), k);
  detail::check_shape("topk", "x", in, detail::highest<std::int32_t>);
  const auto shape = detail::topk_shape(in, axis, k);
  values_and_indices<T, std::int64_t, X::rank, typename Executor::space> best{
      empty<T>(ex, shape), empty<std::int64_t>(ex, shape)};
  topk(ex, best.values, best.indices, x, options);
  return best;
}

}  // namespace strida
