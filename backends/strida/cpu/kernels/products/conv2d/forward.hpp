#pragma once

// A task owns a tile of windows and a block of filters, and adds a chunk of channels at a time.

#include <algorithm>
#include <cstring>
#include <strida/cpu/kernels/products/conv2d/band.hpp>
#include <strida/cpu/primitives/rows.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/products/conv2d/depthwise.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

inline constexpr int64_t tile_windows = 192;

/// The filters of a task: a multiple of `unit`, and fewer if the threads would lack tasks.
inline int64_t filter_block(const context& ctx, int64_t filters, int64_t unit,
                            int64_t other_tasks) {
  int64_t blocks = ceil_div(filters, 256);
  if (ctx.threads > 1 && blocks * other_tasks < int64_t{8} * ctx.threads)
    blocks = std::min(round_up(blocks, ceil_div(int64_t{2} * ctx.threads, other_tasks)),
                      ceil_div(filters, 64));
  return round_up(ceil_div(filters, blocks), unit);
}

/// The filters in panels, as (group, chunk, panel, tap, channel, filter), padded with zeros.
template <class R>
class filter_panels {
 public:
  filter_panels(context& ctx, const source<R, 5>& filters, int64_t chunk, int64_t widest)
      : width(std::min(widest, round_up(filters.shape[1], column_unit<R>))),
        counts_(filters.shape[0], ceil_div(filters.shape[2], chunk),
                ceil_div(filters.shape[1], width)),
        panel_size_(filters.shape[3] * filters.shape[4] * chunk * width),
        data_(ctx.memory.take<R>(product(counts_) * panel_size_)) {
    const dims<5>& all = filters.shape;
    const int64_t taps = all[3] * all[4];
    const team crew(ctx, product(counts_), product(counts_) * panel_size_);
    const auto scratch = crew.scratch<R>(panel_size_);
    crew.run([&](int worker, int64_t task) {
      // The chunks come last, so that a filter is read in order.
      const dims<3> at = unravel(task, dims<3>{counts_[0], counts_[2], counts_[1]});
      const dims<5> origin{at[0], at[1] * width, at[2] * chunk, 0, 0};
      const dims<5> shape{1, std::min(width, all[1] - origin[1]),
                          std::min(chunk, all[2] - origin[2]), all[3], all[4]};
      R* const panel = of(at[0], at[2], origin[1]);
      // A plain transposition, which leaves the taps inside the channels, and then whole rows move.
      R* const turned = taps > 1 ? scratch[worker] : panel;
      if (product(shape) < panel_size_) std::fill_n(turned, panel_size_, R{});
      filters.fill(origin, {{}, turned, shape, {0, 1, taps * width, all[4] * width, width}});
      for (int64_t tap = 0; taps > 1 && tap < taps; ++tap) {
        for (int64_t c = 0; c < chunk; ++c) {
          for (int64_t f = 0; f < width; f += column_unit<R>)
            std::memcpy(panel + (tap * chunk + c) * width + f,
                        turned + (c * taps + tap) * width + f, cache_line);
        }
      }
    });
  }

  R* of(int64_t group, int64_t chunk, int64_t filter) const {
    return data_ + ((group * counts_[1] + chunk) * counts_[2] + filter / width) * panel_size_;
  }

  int64_t width;

 private:
  dims<3> counts_;
  int64_t panel_size_;
  R* data_;
};

/// The matrix tile's rows are windows, and its vectors run across the filters.
template <class R>
void convolve_windows(context& ctx, const conv_window& window, const source<R, 4>& input,
                      const source<R, 5>& filters, const sink<R, 4>& out) {
  const int64_t groups = filters.shape[0], count = filters.shape[1], channels = filters.shape[2];
  const dims<2> taps{filters.shape[3], filters.shape[4]};
  const dims<3> windows = without_channels(out.shape);
  const int64_t chunk = channel_chunk(channels, product(taps));
  const auto kernels = matrix_kernels<R>::of(ctx);
  const filter_panels<R> panels(ctx, filters, chunk, kernels.panel);
  const band_layout<R> layout(ctx, input, window, taps, windows, channels, chunk, tile_windows);
  const tiling<3> tiles(windows, layout.tile());
  const int64_t block = filter_block(ctx, count, panels.width, groups * tiles.count());
  const dims<3> tasks{groups, tiles.count(), ceil_div(count, block)};
  const int64_t pitch = block > 4 * column_unit<R> ? odd_pitch<R>(block) : block;
  const bool in_place = out.stores_unchanged() && !out.stream && out.strides[1] == 1 &&
                        count % column_unit<R> == 0 && chunk == channels;

  const team crew(ctx, product(tasks), conv_work(out.shape, channels * product(taps)));
  const auto bands = crew.scratch<R>(layout.size());
  const auto sums = crew.scratch<R>(product(layout.tile()) * pitch);
  const auto pairs = crew.scratch<row_pair>(product(layout.tile()));
  crew.run([&](int worker, int64_t task) {
    const dims<3> at = unravel(task, tasks);
    const box<3> part = tiles[at[1]];
    const int64_t first = at[2] * block, own = std::min(block, count - first);
    const box<4> results = with_channels(part, at[0] * count + first, own);
    // While it multiplies, the task fetches the next tile's input, and what its own results
    // replace.
    const int64_t steps =
        ceil_div(product(part.shape), 6) * ceil_div(own, panels.width) * ceil_div(channels, chunk);
    lookahead ahead[2];
    if (groups == 1 && at[1] + 1 < tasks[1] && at[2] + 1 == tasks[2])
      ahead[0] = layout.ahead_of(tiles[at[1] + 1], steps);
    if (!out.stream)
      ahead[1] = fetching_pixels(out.address(results.origin), results.shape, out.strides,
                                 out.out.element_bytes, steps);
    in_place ? layout.list_windows(part.shape, without_channels(out.strides), pairs[worker])
             : layout.list_windows(part.shape, pitch, pairs[worker]);
    R* const to = in_place ? out.at(results.origin) : sums[worker];
    for (int64_t c = 0; c < channels; c += chunk) {
      const R* const band = layout.read(part, at[0] * channels + c, std::min(chunk, channels - c),
                                        c == 0, bands[worker]);
      for (int64_t f = 0; f < own; f += panels.width) {
        kernels.multiply(pairs[worker], product(part.shape), band,
                         {panels.of(at[0], c / chunk, first + f), panels.width}, to + f,
                         layout.terms(c > 0, ahead), std::min(panels.width, own - f));
      }
    }
    if (!in_place) out.write(results.origin, interleaved_view(to, results.shape, pitch));
  });
}

/// For one tap, on planes, nothing need be transposed: the rows are the filters, and the vectors
/// run along the pixels.
template <class R>
void convolve_planes(context& ctx, const source<R, 4>& images, const source<R, 5>& filters,
                     const sink<R, 4>& results) {
  const int64_t groups = filters.shape[0], count = filters.shape[1], channels = filters.shape[2];
  const auto input = with_axes_merged(ctx, images, 2);
  const auto out = with_axes_merged(ctx, results, 2);
  const R* const weights = dense_rows(ctx, filters);
  const auto kernels = matrix_kernels<R>::of(ctx);
  const int64_t pixels = product(out.shape) / out.shape[1];
  const int64_t run = round_up(even_part(pixels, 256), kernels.panel), pitch = odd_pitch<R>(run);
  const int64_t chunk = channel_chunk(channels, 1);
  const int64_t block = filter_block(ctx, count, 6, groups * ceil_div(pixels, run));
  const dims<3> tasks{groups, ceil_div(pixels, run), ceil_div(count, block)};
  auto* const pairs = ctx.memory.take<row_pair>(block);
  for (int64_t f = 0; f < block; ++f) pairs[f] = {f * channels, f * pitch};

  const team crew(ctx, product(tasks), conv_work(out.shape, channels));
  const auto bands = crew.scratch<R>(chunk * pitch);
  const auto sums = crew.scratch<R>(block * pitch);
  crew.run([&](int worker, int64_t task) {
    const dims<3> at = unravel(task, tasks);
    const int64_t start = at[1] * run, length = std::min(run, pixels - start);
    const int64_t first = at[0] * count + at[2] * block,
                  own = std::min(block, count - at[2] * block);
    if (length % column_unit<R> != 0) std::fill_n(bands[worker], chunk * pitch, R{});
    for (int64_t c = 0; c < channels; c += chunk) {
      const int64_t depth = std::min(chunk, channels - c);
      input.fill_rows({{start, at[0] * channels + c}, {length, depth}}, bands[worker], {1, pitch});
      kernels.multiply(pairs, own, weights + first * channels, {bands[worker], pitch}, sums[worker],
                       {&c, 1, depth, c > 0}, length);
    }
    out.write_rows({{start, first}, {length, own}}, sums[worker], {1, pitch});
  });
}

/// With one channel and one filter to a group, the vectors run across the groups.
template <class R>
void convolve_depthwise(context& ctx, const conv_window& window, const source<R, 4>& input,
                        const source<R, 5>& filters, const sink<R, 4>& out) {
  const int64_t channels = filters.shape[0];
  const dims<2> taps{filters.shape[3], filters.shape[4]};
  const dims<3> windows = without_channels(out.shape);
  // Packed pixels are taken whole, so that memory is read in order.
  const int64_t most = (channels_last(input.shape, input.strides) ? 16 : 1) * column_unit<R>;
  const int64_t chunk = round_up(even_part(channels, most), column_unit<R>);
  const band_layout<R> layout(ctx, input, window, taps, windows, channels, chunk, 4 * tile_windows);
  const tiling<3> tiles(windows, layout.tile());
  const dims<2> tasks{ceil_div(channels, chunk), tiles.count()};
  const int64_t chunk_size = product(taps) * chunk;
  R* const weights = ctx.memory.take<R>(tasks[0] * chunk_size);
  std::fill_n(weights, tasks[0] * chunk_size, R{});
  for (int64_t c = 0; c < channels; c += chunk) {
    filters.fill({c, 0, 0, 0, 0}, {{},
                                   weights + c * product(taps),
                                   {std::min(chunk, channels - c), 1, 1, taps[0], taps[1]},
                                   {1, 0, 0, taps[1] * chunk, chunk}});
  }
  const auto kernel = kernel_for(ctx, baseline::convolve_channels<R>, avx2::convolve_channels<R>);

  const team crew(ctx, product(tasks), conv_work(out.shape, product(taps)));
  const auto bands = crew.scratch<R>(layout.size());
  const auto sums = crew.scratch<R>(product(layout.tile()) * chunk);
  const auto pairs = crew.scratch<row_pair>(product(layout.tile()));
  crew.run([&](int worker, int64_t task) {
    const dims<2> at = unravel(task, tasks);
    const box<3> part = tiles[at[1]];
    const box<4> results =
        with_channels(part, at[0] * chunk, std::min(chunk, channels - at[0] * chunk));
    layout.list_windows(part.shape, chunk, pairs[worker]);
    const R* const band =
        layout.read(part, results.origin[1], results.shape[1], true, bands[worker]);
    kernel(pairs[worker], product(part.shape), band, layout.tap_starts(), product(taps),
           weights + at[0] * chunk_size, chunk, sums[worker]);
    out.write(results.origin, interleaved_view(sums[worker], results.shape, chunk));
  });
}

}  // namespace strida::detail::STRIDA_CPU
