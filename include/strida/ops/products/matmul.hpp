#pragma once

// A backend provides multiply(context, a, b, target), for views (batch, M, K) and (batch, K, N) and
// a `destination` or `gradient_target` of three axes. A target with a batch of 1 gets the sum of
// all the products.

#include <algorithm>
#include <strida/expr/adjoint.hpp>
#include <strida/expr/reductions.hpp>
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
  return remap_target(target, batched(target.out.shape()));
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
    const auto target = remap_target(gradient, batched(gradient.out.shape()));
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

/// Products over several batch axes. Those along the longest are made at once.
template <class Real, int Rank>
struct batched_matmul_op : operator_base<schedule::composite> {
  static constexpr const char* name = matmul_op::name;
  static constexpr bool has_adjoint = true;

  template <class Context, class Destination, class A, class B>
  void lower(Context& context, const Destination& target, A& a, B& b) const {
    const auto left = materialize(context, a);
    const auto right = materialize(context, b);
    for_each_batch(target.out.shape(), [&](const auto& part_of) {
      const auto rows = part_of(left.shape())(left), columns = part_of(right.shape())(right);
      run_forward(context, matmul_op{}, remap_target(target, part_of(target.out.shape())), rows,
                  columns);
    });
  }

  template <class Context, class Upstream, class Targets, class A, class B>
  void lower_adjoint(Context& context, const dims<Rank>& shape, const Upstream& upstream,
                     const Targets& targets, A& a, B& b) const {
    const auto d_out = materialize(context, upstream, shape);
    const auto left = materialize(context, a);
    const auto right = materialize(context, b);
    const auto give = [&]<std::size_t By>(std::integral_constant<std::size_t, By>,
                                          const auto& gradient) {
      if constexpr (wanted<decltype(gradient)>) {
        // An operand that is broadcast gets a term from several turns, which 16 bits would round.
        const auto sums = make_target(temporary<Real>(context, gradient.out.shape()), false);
        start_at_zero(context, sums);
        for_each_batch(shape, [&](const auto& part_of) {
          const auto rows = part_of(left.shape())(left), columns = part_of(right.shape())(right);
          const auto own = make_target(part_of(sums.out.shape())(sums.out), true);
          const auto both =
              std::get<By>(std::pair(make_pack(own, no_gradient{}), make_pack(no_gradient{}, own)));
          run_adjoint(context, matmul_op{}, part_of(shape).shape, part_of(shape)(d_out), both, rows,
                      columns);
        });
        deposit(context, gradient, to_node(sums.out));
      }
    };
    give(std::integral_constant<std::size_t, 0>{}, item<0>(targets));
    give(std::integral_constant<std::size_t, 1>{}, item<1>(targets));
  }

 private:
  /// Calls use(part_of) for each turn, where part_of(shape) maps an array to its part.
  template <class Use>
  static void for_each_batch(const dims<Rank>& shape, const Use& use) {
    dims<Rank - 2> turns = leading<Rank - 2>(shape);
    const auto longest =
        static_cast<int>(std::max_element(turns.data(), turns.data() + Rank - 2) - turns.data());
    turns[longest] = 1;
    for (int64_t turn = 0; turn < product(turns); ++turn) {
      const dims<Rank - 2> at = unravel(turn, turns);
      use([&]<int From>(const dims<From>& array) {
        axis_map<3, From> map{
            {1, array[From - 2], array[From - 1]}, {}, {{}, {From - 2, 1}, {From - 1, 1}}};
        for (int axis = 0; axis < From - 2; ++axis) {
          map.start[axis] = array[axis] == 1 ? 0 : at[axis + Rank - From];
          if (axis + Rank - From != longest) continue;
          map.shape[0] = array[axis];
          map.axes[0] = {axis, 1};
        }
        return map;
      });
    }
  }
};

/// The shape of the product of matrices, whose leading axes broadcast.
template <int RankA, int RankB>
auto product_shape(const dims<RankA>& a, const dims<RankB>& b) {
  constexpr int rank = std::max(RankA, RankB);
  dims<rank> shape;
  bool fits = a[RankA - 1] == b[RankB - 2];
  for (int back = 3; back <= rank; ++back) {
    const int64_t left = back <= RankA ? a[RankA - back] : 1,
                  right = back <= RankB ? b[RankB - back] : 1;
    fits = fits && (left == right || left == 1 || right == 1);
    shape[rank - back] = matmul_shape<dims<3>>(dims<3>{left, 0, 0}, dims<3>{right, 0, 0})[0];
  }
  if (!fits) fail(matmul_op::name, "b", join("a shape that ", a, " can multiply"), b);
  shape[rank - 2] = a[RankA - 2];
  shape[rank - 1] = b[RankB - 1];
  return shape;
}

/// A vector would leave a tile of products nearly empty, so this is a reduction.
template <class A, class B>
auto vector_product(const A& a, const B& b) {
  static_assert(floating<typename A::value_type> && floating<typename B::value_type>,
                "strida: operators take float, double, half or bfloat16; use cast<float>");
  if (a.shape()[A::rank - 1] != b.shape()[std::max(B::rank - 2, 0)])
    fail(matmul_op::name, "b", join("a shape that ", a.shape(), " can multiply"), b.shape());
  if constexpr (B::rank == 1) {
    return strida::sum(a * b, -1);
  } else {
    return strida::sum(unsqueeze(a, -1) * b, -2);
  }
}

}  // namespace detail

/// The product of `a` (..., M, K) and `b` (..., K, N), as (..., M, N). The leading axes broadcast.
/// As in NumPy, a vector is one row of `a` or one column of `b`, and the result lacks that axis.
template <detail::expression A, detail::expression B>
auto matmul(A&& a, B&& b) {
  static_assert(detail::rank_of<A> > 0 && detail::rank_of<B> > 0,
                "strida::matmul: the operands need an axis");
  constexpr int rank = std::max(detail::rank_of<A>, detail::rank_of<B>);
  const auto left = detail::to_node(std::forward<A>(a));
  const auto right = detail::to_node(std::forward<B>(b));
  if constexpr (detail::rank_of<A> == 1 || detail::rank_of<B> == 1) {
    return detail::vector_product(left, right);
  } else {
    using real = detail::real_t<A, B>;
    using op =
        std::conditional_t<(rank > 3), detail::batched_matmul_op<real, rank>, detail::matmul_op>;
    return detail::make_operation<detail::promote_t<detail::value_t<A>, detail::value_t<B>>, real>(
        op{}, detail::product_shape(left.shape(), right.shape()), left, right);
  }
}

}  // namespace strida
