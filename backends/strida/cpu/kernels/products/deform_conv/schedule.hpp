#pragma once

// Forward, a task samples one tap of a tile at a time, and multiplies it while it is in the cache.

#include <strida/cpu/kernels/products/deform_conv/backward.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
void deform_conv_kernels<R>::forward(context& ctx, const deform_inputs<R>& given,
                                     const sink<R, 4>& out) {
  const workspace::scope scope(ctx.memory);
  const deform_conv_op& op = given.op;
  const int64_t channels = op.input[1];
  const int64_t depth = op.weight[1];
  // Vectors may be read past a pixel's last channel.
  R* const interleaved = ctx.memory.take<R>(product(op.input) + column_unit<R>);
  std::fill_n(interleaved + product(op.input), column_unit<R>, R{});
  given.input.fill(ctx, {}, interleaved_view(interleaved, op.input, channels));
  const pixel_cells<const R> cells{interleaved, channels,
                                   take_zeros<R>(ctx, channels + column_unit<R>)};
  const filters_by_channel<R> layout{op};
  R* const filters = take_zeros<R>(ctx, layout.size);
  for (int64_t group = 0; group < op.groups; ++group)
    fill_group(ctx, given, group, layout.of_group(filters, group));

  const tiling<2> tasks({product(op.positions()), op.groups},
                        {tile_positions, 512 / layout.group_pitch});
  const int64_t columns_pitch = spread_pitch<R>(tasks.tile()[1] * depth + column_unit<R>);
  const int64_t sums_pitch = spread_pitch<R>(tasks.tile()[1] * layout.group_pitch);
  const row_pair* const pairs = pairs_in_step(ctx, {columns_pitch, sums_pitch});
  const auto blend = kernel_for(ctx, baseline::blend_samples<R>, avx2::blend_samples<R>);
  const auto kernels = matrix_kernels<R>::of(ctx);
  const team crew(ctx, tasks.count(), work_of(op));
  const auto samples = crew.scratch<deformed_sample<R>>(tile_positions);
  const auto columns = crew.scratch<R>(tasks.tile()[0] * columns_pitch);
  const auto sums = crew.scratch<R>(tasks.tile()[0] * sums_pitch);
  crew.run([&](int worker, int64_t task) {
    const box<2> part = tasks[task];
    const int64_t count = part.shape[0];
    const int64_t first = part.origin[1] * depth;
    std::fill_n(sums[worker], count * sums_pitch, R{});
    for (int64_t tap = 0; tap < op.taps(); ++tap) {
      for_each_piece(first, first + part.shape[1] * depth, op.channels_in_offset_group(),
                     [&](int64_t group, int64_t channel, int64_t size) {
                       list_samples(given, group, tap, part.origin[0], count, 0, samples[worker]);
                       blend(samples[worker], count, cells.from(channel), size,
                             {columns[worker] + (channel - first), columns_pitch});
                     });
      for (int64_t i = 0; i < part.shape[1]; ++i) {
        kernels.add_products(pairs, count, columns[worker] + i * depth,
                             {layout.at(filters, tap, first + i * depth).data, layout.pitch},
                             sums[worker] + i * layout.group_pitch, depth, op.filters_in_group());
      }
    }
    for (int64_t i = 0; i < part.shape[1]; ++i) {
      out.write_rows({{part.origin[0], (part.origin[1] + i) * op.filters_in_group()},
                      {count, op.filters_in_group()}},
                     sums[worker] + i * layout.group_pitch, {sums_pitch, 1});
    }
  });
}

template <class R>
void deform_conv_kernels<R>::backward(context& ctx, const deform_inputs<R>& given,
                                      const source<R, 4>& upstream,
                                      const deform_gradients<R>& gradients) {
  const workspace::scope scope(ctx.memory);
  deform_backward<R>(ctx, given, upstream, gradients).run(ctx);
}

}  // namespace strida::detail::STRIDA_CPU
