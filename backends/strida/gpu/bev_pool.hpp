#pragma once

// bev_pool_v2 and both its gradients are sums over segments. An entry with a bad rank is reported.

#include <strida/gpu/primitives/teams.hpp>
#include <strida/gpu/segments.hpp>
#include <strida/ops/groups/bev_pool.hpp>

namespace strida::detail::gpu {

/// Replaces each listed entry by its row, and gives it its weight.
template <class Gpu, class Real>
struct resolve_entries_body {
  checked_keys<Gpu> rows;
  checked_keys<Gpu> depths;
  const Real* depth;
  int32_t* members;
  Real* weights;

  STRIDA_KERNEL void operator()(int64_t slot) const {
    const int64_t row = rows[members[slot]];
    const int64_t place = depths[members[slot]];
    const bool valid = rows.keys.is_inside(row) && depths.keys.is_inside(place);
    members[slot] = valid ? static_cast<int32_t>(row) : 0;
    weights[slot] = valid ? depth[place] : 0;
  }
};

template <class Gpu>
row_lists grouped(context<Gpu>& ctx, const row_keys& keys, int32_t* members) {
  auto* const begin = ctx.memory.template take<int32_t>(keys.groups + 1);
  group_rows(ctx, keys, begin, members);
  return {keys.groups, keys.rows, begin, members};
}

/// Sums each entry's row of `rows`, which `from` names, into the group that `to` names.
template <class Real, class Gpu, class Target>
void sum_entries(context<Gpu>& ctx, const row_keys& to, const row_keys& from,
                 const row_keys& of_depth, const Real* depth, const Real* rows,
                 const Target& target) {
  auto* const members = ctx.memory.template take<int32_t>(to.rows);
  auto* const weights = ctx.memory.template take<Real>(to.rows);
  const row_lists lists = grouped(ctx, to, members);
  ctx.for_each_index(to.rows, resolve_entries_body<Gpu, Real>{
                                  {ctx, from}, {ctx, of_depth}, depth, members, weights});
  fold_lists<Real>(
      ctx, lists, sum_fold<Real>{false, weights},
      dense_view<typename Gpu::space>(rows, dims<2>{from.groups, target.out.extent(1)}), target);
}

/// A team multiplies one entry's two rows.
template <class Gpu, class Real>
struct entry_dots_kernel {
  using shape = run_shape<int64_t, 1, 1>;
  static constexpr bool cooperative = true;
  team_numbering<shape, 2> teams;
  checked_keys<Gpu> cells;
  checked_keys<Gpu> pixels;
  const Real* upstream;
  const Real* features;
  int64_t channels;
  Real* dots;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const auto own = teams.template place_of<entry_dots_kernel>(block, thread);
    const int64_t cell = cells[own.at[0]];
    const int64_t pixel = pixels[own.at[0]];
    registers<Real, 1> sum{};
    if (cells.keys.is_inside(cell) && pixels.keys.is_inside(pixel)) {
      teams.for_each_channel(own, [&](const auto& at) {
        sum[0] += upstream[cell * channels + at[1]] * features[pixel * channels + at[1]];
      });
    }
    teams.template add_up<Gpu>(sum);
    if (own.end > 0 && own.member == 0) dots[own.at[0]] = sum[0];
  }
};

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
    const auto sums = temporary<real>(ctx, dims<2>{op.depths, 1});
    fold_lists<real>(ctx, grouped(ctx, entries.depth, ctx.memory.template take<int32_t>(work[0])),
                     sum_fold<real>{}, to_node(dots), plain_destination(sums));
    deposit(ctx, item<0>(targets), to_node(sums).reshape(depth.shape()));
  }
  if constexpr (wanted<decltype(item<1>(targets))>) {
    const auto sums = temporary<real>(ctx, dims<2>{op.pixels, op.channels});
    sum_entries(ctx, entries.pixel, entries.cell, entries.depth, dense_values<real>(ctx, depth),
                upstream, plain_destination(sums));
    deposit(ctx, item<1>(targets), to_node(sums).reshape(features.shape()));
  }
}

}  // namespace strida::detail::gpu
