#pragma once

// bev_pool_v2 and both its gradients are sums over segments, or where atomics are allowed,
// scatters. An entry with a bad rank is reported.

#include <strida/gpu/kernels/groups/bev_pool/entries.hpp>
#include <strida/gpu/segments.hpp>
#include <strida/ops/groups/bev_pool.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Depth, class Features,
          class Ranks>
void forward(context<Gpu>& ctx, const bev_pool_v2_op& op,
             const destination<Real, Out, Epilogue>& target, Depth& depth, Features& features,
             Ranks& of_depth, Ranks& of_pixel, Ranks& of_cell) {
  const auto entries = op.keys_of(ctx, of_depth, of_pixel, of_cell);
  const Real* const weights = dense_values<Real>(ctx, depth);
  sum_entries(ctx, entries.cell, entries.pixel, entries.depth, weights,
              dense_values<Real>(ctx, features), target);
}

template <class Gpu, class Upstream, class Targets, class Depth, class Features, class Ranks>
void adjoint(context<Gpu>& ctx, const bev_pool_v2_op& op, const dims<5>& shape,
             const Upstream& d_out, const Targets& targets, Depth& depth, Features& features,
             Ranks& of_depth, Ranks& of_pixel, Ranks& of_cell) {
  using real = real_t<Depth&, Features&>;
  const auto entries = op.keys_of(ctx, of_depth, of_pixel, of_cell);
  const real* const upstream = rows_by_group<real>(ctx, d_out, shape).data();
  if constexpr (wanted<decltype(item<0>(targets))>) {
    const dims<2> work{entries.cell.rows, op.channels};
    const auto dots = temporary<real>(ctx, dims<2>{work[0], 1});
    if (work[0] > 0) {
      launch_teams(ctx, entry_dots_kernel<Gpu, real>{
                            {work, row_major(work), team_bits_for<4>(op.channels), op.channels},
                            {ctx, entries.cell},
                            {ctx, entries.pixel},
                            upstream,
                            dense_values<real>(ctx, features),
                            op.channels,
                            dots.data()});
    }
    deposit(ctx, item<0>(targets),
            dense_view<typename Gpu::space>(sum_dots<real>(ctx, entries.depth, to_node(dots)),
                                            depth.shape()));
  }
  if constexpr (wanted<decltype(item<1>(targets))>) {
    const auto sums = temporary<real>(ctx, dims<2>{op.pixels, op.channels});
    sum_entries(ctx, entries.pixel, entries.cell, entries.depth, dense_values<real>(ctx, depth),
                upstream, plain_destination(sums));
    deposit(ctx, item<1>(targets), to_node(sums).reshape(features.shape()));
  }
}

}  // namespace strida::detail::gpu
