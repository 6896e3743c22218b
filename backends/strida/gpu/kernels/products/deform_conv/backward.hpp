#pragma once

// One tap at a time, with a row of columns for each position: a product gives their gradient, a
// team for each sample finds its offset's and mask's gradients and blends its columns, and another
// product gives the weights' gradient. The input's is gathered from the sorted samples.

#include <strida/gpu/kernels/products/deform_conv/sampler.hpp>
#include <strida/gpu/kernels/products/matmul.hpp>
#include <strida/gpu/primitives/sorted_samples.hpp>
#include <strida/gpu/primitives/teams.hpp>

namespace strida::detail::gpu {

/// Its sampler's pieces are the offset groups. The arrays are dense, and null if they are not
/// wanted.
template <class Gpu, class T, class Mask>
struct deform_tap_kernel {
  using real = compute_t<T>;
  static constexpr int width = 16 / sizeof(T);
  using shape = run_shape<int64_t, width, 2>;
  static constexpr int resident_blocks = 1;
  static constexpr bool cooperative = true;

  team_numbering<shape, 3> teams;  // of (position, offset group, channel)
  deform_sampler<T, Mask> sampler;
  int64_t tap;
  const real* d_columns;
  T* columns;
  real* d_offset;        // the mask's gradient follows it
  image_cells<2> cells;  // each offset group of each image counts as an image
  sample_list<real> list;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const deform_conv_op& op = sampler.op;
    const auto own = teams.template place_of<deform_tap_kernel>(block, thread);
    const auto position = sampler.positions.start(own.at[0]);
    const auto found = sampler.sample(position, own.at[1], tap, op.start_of(tap));
    const int64_t number = own.at[0] * op.offset_groups + own.at[1];
    registers<real, 4> dots{};
    if (columns != nullptr || d_offset != nullptr) {
      teams.for_each_run(own, [&](const auto& at, int length) {
        take_run(position[0], found, at[1], at[2], length, number * sampler.piece + at[2], dots);
      });
    }
    teams.template add_up<Gpu>(dots);
    if (own.end == 0 || own.member != 0) return;
    if (d_offset != nullptr) {
      const int64_t plane = op.output[2] * op.output[3];
      const int64_t planes = op.offset_groups * op.taps();
      const int64_t row = position[0] * planes + own.at[1] * op.taps() + tap;
      real* const first = d_offset + position[1] * op.output[3] + position[2];
      first[2 * row * plane] = found.mask * found.point.by_y(dots.values);
      first[(2 * row + 1) * plane] = found.mask * found.point.by_x(dots.values);
      first[(2 * op.output[0] * planes + row) * plane] = found.point.blend(dots.values);
    }
    if (list.count == 0) return;
    if (found.point.y < -1) return list.skip(number);
    const registers<int64_t, 4> first_pixel{position[0] * op.offset_groups + own.at[1], 0,
                                            found.point.y, found.point.x};
    list.put(number, cells(first_pixel).cell,
             {{found.point.right, found.point.down, found.mask}, static_cast<int32_t>(number)});
  }

 private:
  STRIDA_KERNEL void take_run(int64_t image, const placed_sample<real>& found, int64_t group,
                              int64_t channel, int length, int64_t first,
                              registers<real, 4>& dots) const {
    registers<real, width> g{};
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i)
      g[i] = d_offset != nullptr && i < length ? d_columns[first + i] : 0;
    registers<real, width> sum{};
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const auto run = sampler.corner(image, found.point, corner, group, channel);
      add_scaled(sum, found.mask * found.point.weight(corner), run);
      STRIDA_UNROLL
      for (int i = 0; i < width; ++i) dots[corner] += run[i] * g[i];
    }
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) {
      if (columns != nullptr && i < length) columns[first + i] = convert<T>(sum[i]);
    }
  }
};

template <class Gpu, class Flat>
void deposit(context<Gpu>&, no_gradient, const Flat&) {}

/// `pixels`, `weight` and `d_out` have their channels last.
template <class Gpu, class T, class Offset, class Mask, class Targets>
void convolve_samples_backward(context<Gpu>& ctx, const deform_conv_op& op, const T* pixels,
                               const Offset& moves, const Mask& factors, const T* weight,
                               const T* d_out, const Targets& targets) {
  using real = compute_t<T>;
  using space = typename Gpu::space;
  constexpr bool for_input = wanted<decltype(item<0>(targets))>;
  constexpr bool for_offset_or_mask =
      wanted<decltype(item<1>(targets))> || wanted<decltype(item<2>(targets))>;
  constexpr bool for_weight = wanted<decltype(item<3>(targets))>;
  const dims<3> samples{product(op.positions()), op.offset_groups, op.channels_in_offset_group()};
  // The products' operands have the groups as their batch.
  const auto by_group = [&](auto* rows, int64_t size) {
    return dense_view<space>(rows, dims<3>{samples[0], op.groups, size}).permute({1, 0, 2});
  };
  const auto upstream = by_group(d_out, op.filters_in_group());
  const dims<4> filters_shape{op.groups, op.filters_in_group(), op.taps(), op.weight[1]};
  const auto filters = dense_view<space>(weight, filters_shape);

  const auto take_if = [&]<class Element>(bool needed, Element, int64_t count) {
    return needed ? ctx.memory.template take<Element>(count) : nullptr;
  };
  real* const d_columns = take_if(for_input || for_offset_or_mask, real{}, product(samples));
  T* const columns = take_if(for_weight, T{}, product(samples));
  real* const d_offset = take_if(for_offset_or_mask, real{}, product(op.shape_for_each_tap(3)));
  real* const d_weight = take_if(for_weight, real{}, product(op.weight));
  real* const d_input = take_if(for_input, real{}, product(op.input));
  const dims<4> grouped_input{op.input[0] * samples[1], samples[2], op.input[2], op.input[3]};
  const image_cells<2> cells(grouped_input);
  const sample_list<real> list(ctx, for_input ? samples[0] * samples[1] : 0,
                               grouped_input[0] * cells.steps[2]);

  // Each tap reuses the workspace of the one before.
  const arena before_taps = ctx.memory;
  arena largest = before_taps;
  for (int64_t tap = 0; tap < op.taps(); ++tap) {
    ctx.memory = before_taps;
    if (d_columns != nullptr)
      multiply<real>(ctx, upstream, filters.select(2, tap),
                     make_target(by_group(d_columns, op.weight[1]), false));
    launch_teams(ctx, deform_tap_kernel<Gpu, T, Mask>{
                          {samples, row_major(samples), team_bits_for<16 / sizeof(T)>(samples[2]),
                           samples[2]},
                          {op, pixels, samples[2], moves, factors},
                          tap,
                          d_columns,
                          columns,
                          d_offset,
                          cells,
                          list});
    if (for_weight) {
      multiply<real>(ctx, upstream.permute({0, 2, 1}),
                     by_group(static_cast<const T*>(columns), op.weight[1]),
                     make_target(dense_view<space>(d_weight, filters_shape).select(2, tap), false));
    }
    if constexpr (for_input) {
      const auto rows = dense_view<space, const real>(d_columns, samples);
      gather_samples<2, 1>(ctx, list, op.output[2] * op.output[3], 4,
                           rows_of<real>(ctx, rows, samples, 2, samples[2]), cells,
                           make_target(dense_view<space>(d_input, grouped_input), tap > 0));
    }
    if (ctx.memory.used() > largest.used()) largest = ctx.memory;
  }
  ctx.memory = largest;
  deposit(ctx, item<0>(targets), dense_view<space, const real>(d_input, op.input));
  deposit(ctx, item<1>(targets), dense_view<space, const real>(d_offset, moves.shape()));
  deposit(
      ctx, item<2>(targets),
      dense_view<space, const real>(d_offset + (for_offset_or_mask ? product(moves.shape()) : 0),
                                    op.shape_for_each_tap(1)));
  deposit(ctx, item<3>(targets),
          view<const real, 4, space>({}, d_weight, op.weight, strides_with_inner(op.weight, 1)));
}

}  // namespace strida::detail::gpu
