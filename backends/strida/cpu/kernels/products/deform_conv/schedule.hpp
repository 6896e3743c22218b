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
  // Pixel -1 comes first, and vectors may be read past the last pixel's last channel.
  const int64_t before = round_up(channels, column_unit<R>);
  const pitched<R> pixels{ctx.memory.take<R>(before + product(op.input) + column_unit<R>) + before,
                          channels};
  std::fill_n(pixels[-1], channels, R{});
  std::fill_n(pixels.data + product(op.input), column_unit<R>, R{});
  given.input.fill(ctx, {}, interleaved_view(pixels.data, op.input, channels));
  const filters_by_channel<R> layout{op};
  R* const filters = take_zeros<R>(ctx, layout.size);
  for (int64_t group = 0; group < op.groups; ++group)
    fill_group(ctx, given, group, layout.of_group(filters, group));

  const tiling<2> tasks({product(op.positions()), op.groups},
                        {tile_positions, 512 / layout.group_pitch});
  const int64_t columns_pitch = odd_pitch<R>(tasks.tile()[1] * depth + column_unit<R>);
  const int64_t sums_pitch = odd_pitch<R>(tasks.tile()[1] * layout.group_pitch);
  const row_pair* const pairs = pairs_in_step(ctx, {columns_pitch, sums_pitch});
  const sample_kernels<R> sampling{ctx};
  const auto kernels = matrix_kernels<R>::of(ctx);
  const team crew(ctx, tasks.count(), work_of(op));
  const auto samples = crew.scratch<deformed_samples<R>>(1);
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
                       list_samples(given, group, tap, part.origin[0], count, 0, *samples[worker]);
                       sampling.gather(*samples[worker], count, pixels.from(channel), size,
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
