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

/// A thread takes a few channels of a run of entries. It adds up those that go to one group, as
/// most do if they are in order, and then makes one atomic addition.
template <class Gpu, class Real, class Sums>
struct add_entries_body {
  static constexpr int run = 8;
  static constexpr int width = 4;  // of channels, which are `apart`

  checked_keys<Gpu> to, from, of_depth;
  const Real* depth;
  const Real* rows;
  int64_t channels;
  int64_t apart;
  Sums sums;

  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    const auto for_each_channel = [&](const auto& visit) {
      STRIDA_UNROLL
      for (int i = 0; i < width; ++i) {
        if (at[1] + i * apart < channels) visit(i, at[1] + i * apart);
      }
    };
    registers<Real, width> totals{};
    const int64_t end = formula::lesser((at[0] + 1) * run, to.keys.rows);
    for (int64_t entry = at[0] * run, group = to[entry]; entry < end;) {
      const int64_t row = from[entry], place = of_depth[entry];
      if (from.keys.is_inside(row) && of_depth.keys.is_inside(place))
        for_each_channel(
            [&](int i, int64_t c) { totals[i] += depth[place] * rows[row * channels + c]; });
      const int64_t next = ++entry < end ? to[entry] : -1;
      if (next == group) continue;
      if (to.keys.is_inside(group))
        for_each_channel(
            [&](int i, int64_t c) { sums.add_atomically(group * channels + c, totals[i]); });
      totals = {};
      group = next;
    }
  }
};

template <class Real, class Gpu, class Target>
void add_entries(context<Gpu>& ctx, const row_keys& to, const row_keys& from,
                 const row_keys& of_depth, const Real* depth, const Real* rows,
                 const Target& target) {
  const auto shape = target.out.shape();
  using sums_type = scattered_sums<Gpu, Real, Target::rank, counted_sums<Gpu, Real>>;
  using body = add_entries_body<Gpu, Real, sums_type>;
  const sums_type sums(ctx, shape, strides_with_inner(shape, 1));
  const dims<2> work{ceil_div(to.rows, body::run), ceil_div(shape[1], body::width)};
  for_each_run<one_element>(
      ctx, work, row_major(work),
      body{{ctx, to}, {ctx, from}, {ctx, of_depth}, depth, rows, shape[1], work[1], sums});
  const view<const Real, Target::rank, typename Gpu::space> totals({}, sums.floats, shape,
                                                                   sums.strides);
  evaluate(ctx, target.out, substitute(target.epilogue, totals));
}

/// Sums each entry's row of `rows`, which `from` names, into the group that `to` names.
template <class Real, class Gpu, class Target>
void sum_entries(context<Gpu>& ctx, const row_keys& to, const row_keys& from,
                 const row_keys& of_depth, const Real* depth, const Real* rows,
                 const Target& target) {
  if (ctx.determinism == determinism::atomics && !to.sorted)
    return add_entries(ctx, to, from, of_depth, depth, rows, target);
  auto* const members = ctx.memory.template take<int32_t>(to.rows);
  auto* const weights = ctx.memory.template take<Real>(to.rows);
  const auto lists = grouped(ctx, to, members);
  ctx.for_each_index(to.rows, resolve_entries_body<Gpu, Real>{
                                  {ctx, from}, {ctx, of_depth}, depth, members, weights});
  segment_reduce<Real>(
      ctx, lists, dense_view<typename Gpu::space>(rows, dims<2>{from.groups, target.out.extent(1)}),
      tree_sum_fold<Real>{false, weights}, target.out.shape(), target);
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

template <class Gpu, class Real, class Sums>
struct add_dots_body {
  checked_keys<Gpu> depths;
  const Real* dots;
  Sums sums;

  STRIDA_KERNEL void operator()(int64_t entry) const {
    if (const int64_t place = depths[entry]; depths.keys.is_inside(place))
      sums.add_atomically(place, dots[entry]);
  }
};

/// The sum of the entries' `dots` (entries, 1) for each depth.
template <class Real, class Gpu, class Dots>
const Real* sum_dots(context<Gpu>& ctx, const row_keys& depths, const Dots& dots) {
  const dims<2> shape{depths.groups, 1};
  if (ctx.determinism == determinism::atomics) {
    using sums_type = scattered_sums<Gpu, Real, 2, counted_sums<Gpu, Real>>;
    const sums_type sums(ctx, shape, row_major(shape));
    ctx.for_each_index(depths.rows,
                       add_dots_body<Gpu, Real, sums_type>{{ctx, depths}, dots.data(), sums});
    return sums.floats;
  }
  const auto sums = temporary<Real>(ctx, shape);
  segment_reduce<Real>(ctx, grouped(ctx, depths, ctx.memory.template take<int32_t>(depths.rows)),
                       dots, tree_sum_fold<Real>{}, shape, plain_destination(sums));
  return sums.data();
}

}  // namespace strida::detail::gpu
