#pragma once

// bev_pool_v2 and its features' gradient are weighted sums over segments: of the features' rows by
// cell, and of the upstream gradient's by pixel.

#include <strida/cpu/segments.hpp>
#include <strida/ops/groups/bev_pool.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Depth, class Features, class Ranks>
void validate(context& ctx, const bev_pool_v2_op& op, Depth&, Features&, Ranks& depth, Ranks& pixel,
              Ranks& cell) {
  const auto entries = op.keys_of(ctx, depth, pixel, cell);
  check_keys(ctx, entries.depth);
  check_keys(ctx, entries.pixel);
  check_keys(ctx, entries.cell);
}

/// Sums each entry's row of `rows`, which `from` names, into the group that `to` names.
template <class R>
void sum_entries(context& ctx, const row_keys& to, const row_keys& from, const row_keys& of_depth,
                 const R* depth, const R* rows, int64_t channels, const list_results<R>& deliver) {
  const workspace::scope scope(ctx.memory);
  auto* const begin = ctx.memory.take<int32_t>(to.groups + 1);
  auto* const members = ctx.memory.take<int32_t>(to.rows);
  auto* const weights = ctx.memory.take<R>(to.rows);
  group_rows(ctx, to, begin, members);
  for_each_range(ctx, to.rows, 1 << 14, 4, [=](int64_t first, int64_t end) {
    for (int64_t slot = first; slot < end; ++slot) {
      weights[slot] = depth[of_depth[members[slot]]];
      members[slot] = static_cast<int32_t>(from[members[slot]]);
    }
  });
  segment_reduce(ctx, lists_at<host_space>(begin, to.groups, members, to.rows),
                 dense_view(rows, dims<2>{from.groups, channels}), sum_fold<R>{false, weights},
                 deliver);
}

template <class R, class Out, class Epilogue, class Depth, class Features, class Ranks>
void forward(context& ctx, const bev_pool_v2_op& op, const destination<R, Out, Epilogue>& target,
             Depth& depth, Features& features, Ranks& of_depth, Ranks& of_pixel, Ranks& of_cell) {
  const auto entries = op.keys_of(ctx, of_depth, of_pixel, of_cell);
  check_keys(ctx, entries.depth);
  check_keys(ctx, entries.pixel);
  const R* const weights = dense_rows(ctx, make_source<R>(ctx, depth));
  const R* const rows = dense_rows(ctx, make_source<R>(ctx, features));
  sum_entries<R>(ctx, entries.cell, entries.pixel, entries.depth, weights, rows, op.channels,
                 results_to(make_sink(ctx, target)));
}

template <class Upstream, class Targets, class Depth, class Features, class Ranks>
void adjoint(context& ctx, const bev_pool_v2_op& op, const dims<5>& shape, const Upstream& d_out,
             const Targets& targets, Depth& depth, Features& features, Ranks& of_depth,
             Ranks& of_pixel, Ranks& of_cell) {
  using R = real_t<Depth&, Features&>;
  const auto entries = op.keys_of(ctx, of_depth, of_pixel, of_cell);
  const R* const upstream = rows_by_group<R>(ctx, d_out, shape);
  if constexpr (wanted<decltype(item<0>(targets))>) {
    const R* const rows = dense_rows(ctx, make_source<R>(ctx, features));
    R* const dots = ctx.memory.take<R>(entries.cell.rows);
    segment_gradient_kernels<R>::multiply_rows(ctx, upstream, entries.cell, rows, entries.pixel,
                                               op.channels, dots);
    const auto sums = temporary<double>(ctx, depth.shape());
    std::fill_n(sums.data(), sums.size(), 0.0);
    for (int64_t i = 0; i < entries.depth.rows; ++i) sums.data()[entries.depth[i]] += dots[i];
    deposit(ctx, item<0>(targets), to_node(sums));
  }
  if constexpr (wanted<decltype(item<1>(targets))>) {
    const R* const weights = dense_rows(ctx, make_source<R>(ctx, depth));
    const auto sums = temporary<R>(ctx, features.shape());
    sum_entries<R>(ctx, entries.pixel, entries.cell, entries.depth, weights, upstream, op.channels,
                   results_to(sums.data(), op.channels));
    deposit(ctx, item<1>(targets), to_node(sums));
  }
}

}  // namespace strida::detail::STRIDA_CPU
