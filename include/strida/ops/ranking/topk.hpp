#pragma once

#include <cstdint>
#include <strida/expr/assign.hpp>
#include <strida/expr/gather.hpp>
#include <strida/expr/logic.hpp>
#include <strida/expr/operator.hpp>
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

/// What `topk` and `three_nn` return.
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

/// The type that values of T are ranked in. It is never `long long`, to keep the kernels few.
template <class T>
using ranked_t = std::conditional_t<!floating<T> && sizeof(T) == 8, int64_t, compute_t<T>>;

template <int Rank>
dims<Rank> moved_last(int axis) {
  dims<Rank> order;
  for (int to = 0; to < Rank; ++to) order[to] = to + 1 == Rank ? axis : to < axis ? to : to + 1;
  return order;
}

/// `axis` is the last in all three.
template <class Context, class Values, class Indices, class Node>
void run_topk(Context& context, const Values& values, const Indices& indices, const Node& node,
              bool largest) {
  using T = ranked_t<typename Node::value_type>;
  using space = typename Context::space;
  const int64_t k = values.extent(Node::rank - 1);
  const int64_t lines = values.size() / k;
  const auto all = dense_view<space>(dense_values<T>(context, node),
                                     dims<2>{lines, node.shape()[Node::rank - 1]});
  const auto found = temporary<int32_t>(context, dims<2>{lines, k});
  auto ranking =
      make_typed_operation<int32_t, int32_t>(topk_op<T>{{}, largest}, found.shape(), all);
  run_operation(context, ranking, plain_destination(found));
  const auto places = to_node(dense_view<space>(found.data(), values.shape()));
  using stored = typename Values::value_type;
  using wide = std::conditional_t<floating<stored>, double, int64_t>;
  const wide top = floating<stored> ? infinity<wide> : static_cast<wide>(highest<stored>);
  const wide bottom = floating<stored> ? -top : static_cast<wide>(lowest<stored>);
  auto chosen = strida::gather(dense_view<space>(all.data(), node.shape()), -1, places);
  run_tree(context, values, chosen);
  evaluate(context, indices, places);
  if (k > all.extent(1))
    evaluate(context, values.slice(-1, all.extent(1), k), to_node(largest ? bottom : top));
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
  const auto order = detail::moved_last<rank>(axis);
  detail::run_on<decltype(best), decltype(places), decltype(node)>(ex, [&](auto& context) {
    detail::run_topk(context, best.permute(order), places.permute(order), permute(node, order),
                     options.largest);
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
