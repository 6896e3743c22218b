#pragma once

// Both passes gather through the neighbour map, a run of channels to a thread.

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/sparse/sites/convert.hpp>
#include <strida/gpu/kernels/sparse/sites/links.hpp>
#include <strida/ops/sparse/sparse_max_pool3d.hpp>

namespace strida::detail::gpu {

/// With `Winners`, writes the row of each channel's first maximum, or -1, in place of its value.
template <class Real, class Shape, class Values, class Target, bool Winners = false>
struct pool_sites_body {
  sparse_max_pool3d_op op;
  reader<Real, Shape, 2, Values> values;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 2>& at, int length) const {
    const int32_t begin = op.inputs_of.begin[at[0]];
    const int32_t end = op.inputs_of.begin[at[0] + 1];
    registers<Real, Shape::width> most;
    [[maybe_unused]] registers<int32_t, Shape::width> winner;
    STRIDA_UNROLL
    for (int i = 0; i < Shape::width; ++i) {
      most[i] = op.options.floor_at_zero || begin == end ? 0 : -infinity<Real>;
      winner[i] = -1;
    }
    for (int32_t pair = begin; pair < end; ++pair) {
      const int32_t row = op.inputs_of.rows[pair];
      const auto run = values({row, at[1]}, length);
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) {
        // The second test admits the first NaN, and the third a tie with the starting value.
        const bool wins = run[i] > most[i] || (run[i] != run[i] && most[i] == most[i]) ||
                          (Winners && run[i] == most[i] && winner[i] < 0);
        most[i] = wins ? run[i] : most[i];
        winner[i] = wins ? row : winner[i];
      }
    }
    if constexpr (Winners) {
      out(at, length, winner);
    } else {
      out(at, length, most);
    }
  }
};

/// `Found` holds each output's maxima, or as integers, the rows that won them.
template <class Real, class Shape, class Values, class Found, class Upstream, class Target>
struct route_gradient_body {
  static constexpr bool by_row = !floating<typename Found::value_type>;
  sparse_max_pool3d_op op;
  reader<Real, Shape, 2, Values> values;
  reader<compute_t<typename Found::value_type>, Shape, 2, Found> found;
  reader<Real, Shape, 2, Upstream> upstream;
  writer<Shape, Target> d_values;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 2>& at, int length) const {
    [[maybe_unused]] const auto own = values(at, length);
    registers<Real, Shape::width> sum{};
    for (int32_t pair = op.outputs_of.begin[at[0]], end = op.outputs_of.begin[at[0] + 1];
         pair < end; ++pair) {
      const int32_t output = op.outputs_of.rows[pair];
      if (output >= op.outputs) break;
      const auto best = found({output, at[1]}, length);
      const auto g = upstream({output, at[1]}, length);
      STRIDA_UNROLL
      for (int i = 0; i < Shape::width; ++i) {
        if constexpr (by_row) {
          sum[i] += best[i] == at[0] ? g[i] : 0;
        } else {
          sum[i] += own[i] == best[i] || own[i] != own[i] ? g[i] : 0;
        }
      }
    }
    d_values(at, length, sum);
  }
};

template <class Real, bool Winners, class Gpu, class Values, class Target>
void pool_sites(context<Gpu>& ctx, const sparse_max_pool3d_op& op, const Values& values,
                const Target& target) {
  with_run_shape<packet_width<typename Values::value_type>, 1>(
      fits_narrow(values, target), [&]<class Shape>(Shape) {
        for_each_run<Shape>(
            ctx, target.out.shape(), target.out.strides(),
            pool_sites_body<Real, Shape, Values, Target, Winners>{op, values, target});
      });
}

template <class Real, class Stored, class Gpu, class Values, class Upstream, class Target>
void route_gradient(context<Gpu>& ctx, const sparse_max_pool3d_op& op, const dims<2>& shape,
                    const Values& values, const Upstream& upstream, const Target& target) {
  using computed = compute_t<Stored>;
  const auto found = temporary<Stored>(ctx, shape);
  pool_sites<Real, !floating<Stored>>(
      ctx, op, values,
      destination<computed, plain_t<decltype(found)>, fused_result<computed, 2>>{found,
                                                                                 {{}, shape}});
  with_run_shape<packet_width<typename Values::value_type>, 1>(
      fits_narrow(values, found, upstream, target), [&]<class Shape>(Shape) {
        for_each_run<Shape>(
            ctx, target.out.shape(), target.out.strides(),
            route_gradient_body<Real, Shape, Values, node_t<decltype(found)>, Upstream, Target>{
                op, values, to_node(found), upstream, target});
      });
}

template <class Gpu, class Real, class Out, class Epilogue, class Values>
void forward(context<Gpu>& ctx, const sparse_max_pool3d_op& op,
             const destination<Real, Out, Epilogue>& target, Values& values) {
  pool_sites<Real, false>(ctx, op, materialize(ctx, values), target);
}

template <class Gpu, class Upstream, class Targets, class Values>
void adjoint(context<Gpu>& ctx, const sparse_max_pool3d_op& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Values& node) {
  using real = real_t<Values&>;
  const auto values = materialize(ctx, node);
  if (op.options.ties == ties::first)
    return route_gradient<real, int32_t>(ctx, op, shape, values, d_out, item<0>(targets));
  // A maximum is one of the values, so their own type holds it exactly.
  route_gradient<real, typename decltype(values)::value_type>(ctx, op, shape, values, d_out,
                                                              item<0>(targets));
}

}  // namespace strida::detail::gpu
