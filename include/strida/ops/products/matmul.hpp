#pragma once

// A backend provides multiply(context, a, b, target), for views (batch, M, K) and (batch, K, N) and
// a `destination` or `gradient_target` of three axes. A target with a batch of 1 gets the sum of
// all the products.

#include <algorithm>
#include <strida/expr/flatten.hpp>
#include <strida/expr/gradient_target.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/shape_rules.hpp>
#include <utility>

namespace strida {
namespace detail {

/// For batches (B, M, K) and (B, K, N), either of which may be of 1.
template <class Shape>
Shape matmul_shape(const auto& a, const auto& b) {
  const bool shares_a = surely_less(a[0], 2) && surely_less(0, a[0]);
  return {shares_a ? b[0] : a[0], a[1], b[2]};
}

/// The map that gives a matrix a batch axis of 1, and leaves a batch as it is.
template <int Rank>
axis_map<3, Rank> batched(const dims<Rank>& shape) {
  return insert_axes<3>(shape, Rank == 2 ? 1 : 0);
}

template <class Real, class Out, class Epilogue>
auto batched(const destination<Real, Out, Epilogue>& target) {
  const auto map = batched(target.out.shape());
  return make_destination<Real>(map(target.out), remap_operand(target.epilogue, map));
}

template <class T, int Rank, class Space>
view<T, 3, Space> repeated(const view<T, Rank, Space>& matrices, int64_t batch) {
  return matrices.broadcast(dims<3>{batch, matrices.extent(Rank - 2), matrices.extent(Rank - 1)});
}

struct matmul_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "matmul";
  static constexpr bool gradient_reads(std::size_t by, std::size_t argument) {
    return by != argument;
  }

  /// gradient = a b. If the operand was shared by the batch, it is the sum of those products.
  template <class Real, class Context, class A, class B, class Out>
  static void give(Context& context, const A& a, const B& b, const gradient_target<Out>& gradient) {
    const auto target =
        make_target(batched(gradient.out.shape())(gradient.out), gradient.accumulate);
    if (target.out.size() == 0) return;
    const int64_t batch = a.extent(0);
    const int64_t depth = a.extent(2);
    // One long sum is quicker than many short ones, where the terms are evenly spaced.
    const bool folds =
        target.out.extent(0) < batch &&
        (depth == 1 || (a.stride(0) == depth * a.stride(2) && b.stride(0) == depth * b.stride(1)));
    if (!folds) return multiply<Real>(context, a, b, target);
    multiply<Real>(context, a.permute({1, 0, 2}).reshape(dims<3>{1, a.extent(1), batch * depth}),
                   b.reshape(dims<3>{1, batch * depth, b.extent(2)}), target);
  }
};

}  // namespace detail

/// The product of `a` (M, K) and `b` (K, N). Either may have a leading batch axis, and one without,
/// or with a batch of 1, is shared. The result is (M, N), or (B, M, N) if either has that axis. It
/// is meant for tall or thin matrices: large ones are a BLAS's job.
template <detail::expression A, detail::expression B>
auto matmul(A&& a, B&& b) {
  constexpr const char* name = detail::matmul_op::name;
  static_assert((detail::rank_of<A> == 2 || detail::rank_of<A> == 3) &&
                    (detail::rank_of<B> == 2 || detail::rank_of<B> == 3),
                "strida::matmul: the operands must have 2 or 3 axes");
  const auto left = detail::to_node_of_rank<(detail::rank_of<A> == 3 ? 3 : 2)>(std::forward<A>(a));
  const auto right = detail::to_node_of_rank<(detail::rank_of<B> == 3 ? 3 : 2)>(std::forward<B>(b));
  const dims<3> rows = detail::batched(left.shape()).shape;
  const dims<3> columns = detail::batched(right.shape()).shape;
  if (rows[2] != columns[1] || (rows[0] != columns[0] && rows[0] != 1 && columns[0] != 1))
    detail::fail(name, "b", detail::join("a shape that ", left.shape(), " can multiply"),
                 right.shape());
  constexpr int rank = std::max(decltype(left)::rank, decltype(right)::rank);
  const auto batch = detail::matmul_shape<dims<3>>(rows, columns);
  const auto shape =
      detail::make_shape<dims<rank>>(rank, [&](int axis) { return batch[axis + 3 - rank]; });
  using T = detail::promote_t<detail::value_t<A>, detail::value_t<B>>;
  return detail::make_operation<T, detail::real_t<A, B>>(detail::matmul_op{}, shape, left, right);
}

}  // namespace strida
