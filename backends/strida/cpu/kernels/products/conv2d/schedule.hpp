#pragma once

#include <algorithm>
#include <strida/cpu/kernels/products/conv2d/forward.hpp>
#include <strida/cpu/kernels/products/conv2d/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
void conv_kernels<R>::convolve(context& ctx, const conv_window& window, const source<R, 4>& input,
                               const source<R, 5>& filters, const sink<R, 4>& out) {
  const workspace::scope scope(ctx.memory);
  const dims<2> taps{filters.shape[3], filters.shape[4]};
  if (product(filters.shape) == 0)
    return produce_tiles(
        ctx, out, 1,
        [](const box<4>& part, R* tile) { std::fill_n(tile, product(part.shape), R{}); }, false);
  if (filters.shape[1] * filters.shape[2] == 1)
    return convolve_depthwise(ctx, window, input, filters, out);
  source<R, 4> read = input;
  conv_window rest = window;
  skip_unread(ctx, read, rest, taps);
  const bool is_pixelwise = product(taps) == 1 && rest.padding == dims<2>{} &&
                            read.shape[2] == out.shape[2] && read.shape[3] == out.shape[3];
  if (is_pixelwise && !channels_last(out.shape, out.strides) &&
      plane_size(out.shape) >= column_unit<R>)
    return convolve_planes(ctx, read, filters, out);
  convolve_windows(ctx, window, input, filters, out);
}

/// A task owns a chunk of channels and a block of filters. If those are few, the tiles of windows
/// are dealt into parts that depend only on the shapes.
template <class R>
void conv_gradient_kernels<R>::correlate(context& ctx, const conv_window& window,
                                         const source<R, 4>& input, const source<R, 4>& upstream,
                                         const sink<R, 4>& gradient) {
  constexpr int64_t enough_tasks = 16;
  const workspace::scope scope(ctx.memory);
  const int64_t channels = gradient.shape[1], groups = input.shape[1] / channels,
                count = gradient.shape[0] / groups;
  const dims<2> taps{gradient.shape[2], gradient.shape[3]};
  const dims<3> windows = without_channels(upstream.shape);
  const int64_t chunk = channel_chunk(channels, product(taps));
  const band_layout<R> layout(ctx, input, window, taps, windows, channels, chunk, tile_windows);
  const tiling<3> tiles(windows, layout.tile());
  const int64_t block = round_up(even_part(count, 256), column_unit<R>),
                pitch = odd_pitch<R>(block);
  const dims<3> blocks{groups, ceil_div(count, block), ceil_div(channels, chunk)};
  const int64_t parts =
      std::min(ceil_div(enough_tasks, product(blocks)), ceil_div(tiles.count(), 2));
  const int64_t size = product(taps) * chunk * pitch;
  R* const partial = ctx.memory.take<R>(parts > 1 ? product(blocks) * parts * size : 0);
  const auto kernels = matrix_kernels<R>::of(ctx);
  const term_runs terms = layout.terms(true);

  const team crew(ctx, product(blocks) * parts,
                  conv_work(upstream.shape, channels * product(taps)));
  const auto bands = crew.scratch<R>(layout.size());
  const auto rows = crew.scratch<R>(std::max(product(layout.tile()) * pitch, size));
  const auto own_sums = crew.scratch<R>(size);
  const auto pairs = crew.scratch<row_pair>(product(layout.tile()));
  const auto weights_of = [&](const dims<3>& at) -> box<4> {
    return {{at[0] * count + at[1] * block, at[2] * chunk, 0, 0},
            {std::min(block, count - at[1] * block), std::min(chunk, channels - at[2] * chunk),
             taps[0], taps[1]}};
  };
  // With the taps inside the channels, the gradient is a plain transposition.
  const auto deliver = [&](int64_t number, const R* sums, R* turned) {
    const box<4> weights = weights_of(unravel(number, blocks));
    for (int64_t row = 0; row < product(taps) * chunk; ++row) {
      R* const to = turned + (row % chunk * product(taps) + row / chunk) * pitch;
      std::copy_n(sums + row * pitch, block, to);
      for (int64_t part = 1; part < parts; ++part)
        add_row(to, sums + part * size + row * pitch, block);
    }
    gradient.write(weights.origin,
                   {{}, turned, weights.shape, {1, product(taps) * pitch, taps[1] * pitch, pitch}});
  };
  crew.run([&](int worker, int64_t task) {
    const dims<3> at = unravel(task / parts, blocks);
    const box<4> weights = weights_of(at);
    R* const sums = parts > 1 ? partial + task * size : own_sums[worker];
    std::fill_n(sums, size, R{});
    std::fill_n(rows[worker], product(layout.tile()) * pitch, R{});
    std::fill_n(bands[worker], layout.size() + least_depth, R{});
    for (int64_t tile = task % parts * tiles.count() / parts;
         tile < (task % parts + 1) * tiles.count() / parts; ++tile) {
      const box<3> part = tiles[tile];
      const box<4> given = with_channels(part, weights.origin[0], weights.shape[0]);
      layout.list_windows(part.shape, pitch, pairs[worker]);
      const R* const band = layout.read(part, at[0] * channels + weights.origin[1],
                                        weights.shape[1], true, bands[worker]);
      upstream.fill(given.origin, interleaved_view(rows[worker], given.shape, pitch));
      for (int64_t run = 0; run < terms.count; ++run) {
        kernels.add_outer_products(pairs[worker], product(part.shape), band + terms.starts[run],
                                   rows[worker], {sums + run * terms.depth * pitch, pitch},
                                   terms.depth, weights.shape[0]);
      }
    }
    if (parts == 1) deliver(task, sums, rows[worker]);
  });
  if (parts == 1) return;
  crew.run([&](int worker, int64_t task) {
    if (task % parts == 0) deliver(task / parts, partial + task * size, rows[worker]);
  });
}

}  // namespace strida::detail::STRIDA_CPU
