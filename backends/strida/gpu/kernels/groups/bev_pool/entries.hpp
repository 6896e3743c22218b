#pragma once

#include <strida/gpu/primitives/group_by.hpp>
#include <strida/gpu/primitives/segment_reduce.hpp>
#include <strida/gpu/primitives/teams.hpp>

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
capped_lists<typename Gpu::space> grouped(context<Gpu>& ctx, const row_keys& keys,
                                          int32_t* members) {
  auto* const begin = ctx.memory.template take<int32_t>(keys.groups + 1);
  group_rows(ctx, keys, begin, members);
  return lists_at<typename Gpu::space>(begin, keys.groups, members, keys.rows);
}

/// Sums each entry's row of `rows`, which `from` names, into the group that `to` names.
template <class Real, class Gpu, class Target>
void sum_entries(context<Gpu>& ctx, const row_keys& to, const row_keys& from,
                 const row_keys& of_depth, const Real* depth, const Real* rows,
                 const Target& target) {
  auto* const members = ctx.memory.template take<int32_t>(to.rows);
  auto* const weights = ctx.memory.template take<Real>(to.rows);
  const auto lists = grouped(ctx, to, members);
  ctx.for_each_index(to.rows, resolve_entries_body<Gpu, Real>{
                                  {ctx, from}, {ctx, of_depth}, depth, members, weights});
  segment_reduce<Real>(
      ctx, lists, dense_view<typename Gpu::space>(rows, dims<2>{from.groups, target.out.extent(1)}),
      sum_fold<Real>{false, weights}, target.out.shape(), target);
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

}  // namespace strida::detail::gpu
