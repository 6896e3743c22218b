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
  auto* const weights = ctx.memory.take<R>(to.rows);
  const auto* members = static_cast<const int32_t*>(from.data);
  const bool is_dense = !from.wide && from.stride == 1 && !of_depth.wide && of_depth.stride == 1;
  if (is_dense && group_sorted_rows(ctx, to, begin)) {
    const auto* const places = static_cast<const int32_t*>(of_depth.data);
    for_each_range(ctx, to.rows, 1 << 14, 2, [=](int64_t first, int64_t end) {
      for (int64_t slot = first; slot < end; ++slot) weights[slot] = depth[places[slot]];
    });
  } else {
    auto* const entries = ctx.memory.take<int32_t>(to.rows);
    group_rows(ctx, to, begin, entries);
    for_each_range(ctx, to.rows, 1 << 14, 4, [=](int64_t first, int64_t end) {
      for (int64_t slot = first; slot < end; ++slot) {
        weights[slot] = depth[of_depth[entries[slot]]];
        entries[slot] = static_cast<int32_t>(from[entries[slot]]);
      }
    });
    members = entries;
  }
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
    for (int64_t i = 0, count = entries.depth.rows; i < count; ++i) {
      constexpr int64_t ahead = 64;
      __builtin_prefetch(sums.data() + entries.depth[std::min(i + ahead, count - 1)]);
      sums.data()[entries.depth[i]] += dots[i];
    }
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
