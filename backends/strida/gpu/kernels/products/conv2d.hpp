#pragma once

// Both products gather the pixels under a tap straight into the matrix tile. Images have their
// channels last, and are read as rows of one group's channels.

#include <strida/gpu/kernels/products/interleaved.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>
#include <strida/ops/products/conv_window.hpp>

namespace strida::detail::gpu {

template <class T>
struct window_reader {
  conv_window window;
  run_numbering<one_element, 3> windows;
  dims<2> size;
  tile_operand<T, 3> pixels;  // (pixel, group, channel)

  template <class Space>
  window_reader(const conv_window& moves, const view<const T, 4, Space>& input, int64_t groups,
                const dims<4>& out)
      : window(moves),
        windows({out[0], out[2], out[3]}, {2, 1, 0}),
        size(input.extent(2), input.extent(3)),
        pixels(by_group(input, groups)) {}

  template <class Space>
  static view<const T, 3, Space> by_group(const view<const T, 4, Space>& images, int64_t groups) {
    const dims<3> shape{images.extent(0) * images.extent(2) * images.extent(3), groups,
                        images.extent(1) / groups};
    return dense_view<Space>(images.data(), shape);
  }

  /// The number of the pixel under a tap of the window `at`, or -1 in the padding.
  STRIDA_KERNEL int64_t pixel(const registers<int64_t, 3>& at, int64_t row, int64_t col) const {
    const int64_t y = window.source(0, at[1], row), x = window.source(1, at[2], col);
    return y >= 0 && y < size[0] && x >= 0 && x < size[1] ? (at[0] * size[0] + y) * size[1] + x
                                                          : -1;
  }

  STRIDA_KERNEL auto operator()(int64_t number, int64_t row, int64_t col, int64_t group,
                                int64_t channel) const {
    const int64_t found = number < windows.count() ? pixel(windows.start(number), row, col) : -1;
    return pixels(found >= 0, {found, group, channel});
  }
};

/// A block owns 64 filters of one group at 64 windows. The tile's columns are whichever lie
/// together in the output.
template <class Gpu, class T, class Target>
struct convolution_kernel {
  using tile_type = matrix_tile<Gpu, T, false>;
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = true;
  using shared = tile_memory<T>;

  window_reader<T> input;
  tile_operand<T, 4> weight;  // (filter, row, column, channel)
  dims<5> shape;              // of the filters
  dims<3> blocks;             // (windows, group, filters)
  bool filters_last;
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    constexpr int step = tile_type::step::depth;
    const dims<3> at = unravel(block, blocks);
    const int64_t first_window = at[0] * tile_side,
                  first_filter = at[1] * shape[1] + at[2] * tile_side;
    const int filters = run_length<tile_side>(shape[1] - at[2] * tile_side);
    const int windows = run_length<tile_side>(input.windows.count() - first_window);
    const bool has_rows = thread / strip_threads * strip_side < (filters_last ? windows : filters);
    tile_type tile(memory, thread, filters_last ? filters : windows);
    for (int64_t tap = 0; tap < shape[3] * shape[4]; ++tap) {
      const int64_t row = tap / shape[4], col = tap % shape[4];
      for (int64_t done = 0; done < shape[2]; done += step) {
        const auto read = [&](bool is_filter, int line, int offset) {
          return is_filter ? weight(line < filters, {first_filter + line, row, col, done + offset})
                           : input(first_window + line, row, col, at[1], done + offset);
        };
        tile.fetch([&](int line, int offset) { return read(!filters_last, line, offset); },
                   [&](int line, int offset) { return read(filters_last, line, offset); });
        tile.advance();
        if (has_rows) tile.add(run_length<step>(shape[2] - done));
      }
    }
    tile.finish([&](int line, int offset, const auto& run) {
      STRIDA_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int filter = filters_last ? offset + i : line,
                  window = filters_last ? line : offset + i;
        if (filter >= filters || window >= windows) break;
        const auto place = input.windows.start(first_window + window);
        write_element(out,
                      registers<int64_t, 4>{place[0], first_filter + filter, place[1], place[2]},
                      run[i]);
      }
    });
  }
};

/// A group of one channel would leave the tile nearly empty, so a thread takes one result.
template <class T, class Target>
struct depthwise_convolution_body {
  window_reader<T> input;
  tile_operand<T, 4> weight;
  dims<5> shape;
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(const registers<int64_t, 4>& at, int) const {
    const int64_t group = at[1] / shape[1];
    compute_t<T> sum = 0;
    for (int64_t row = 0; row < shape[3]; ++row) {
      for (int64_t col = 0; col < shape[4]; ++col) {
        const int64_t pixel = input.pixel({at[0], at[2], at[3]}, row, col);
        sum += weight.element({at[1], row, col, 0}) *
               (pixel >= 0 ? input.pixels.element({pixel, group, 0}) : 0);
      }
    }
    write_element(out, at, sum);
  }
};

template <class Real, class Gpu, class T, class Space, class Filters, class Target>
void convolve(context<Gpu>& ctx, const conv_window& window, const view<const T, 4, Space>& input,
              const Filters& filters, const Target& target) {
  const dims<5> shape = filters.shape();
  const auto by_tap = temporary<T>(ctx, dims<5>{shape[0], shape[1], shape[3], shape[4], shape[2]});
  evaluate(ctx, by_tap, filters.permute({0, 1, 3, 4, 2}));
  const auto weight = dense_view<Space, const T>(
      by_tap.data(), dims<4>{shape[0] * shape[1], shape[3], shape[4], shape[2]});
  const window_reader<T> reader(window, input, shape[0], target.out.shape());
  if (shape[2] == 1 && shape[1] < strip_side) {
    return for_each_run<one_element>(
        ctx, target.out.shape(), target.out.strides(),
        depthwise_convolution_body<T, Target>{reader, weight, shape, target});
  }
  const dims<3> blocks{ceil_div(reader.windows.count(), tile_side), shape[0],
                       ceil_div(shape[1], tile_side)};
  ctx.launch(product(blocks),
             convolution_kernel<Gpu, T, Target>{reader, weight, shape, blocks,
                                                innermost_axis(target.out) == 1, target});
}

/// A block owns 64 filters by 64 channels of one tap, over one part of the windows.
template <class Gpu, class T>
struct filter_gradient_kernel {
  using tile_type = matrix_tile<Gpu, T, true>;
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = true;
  using shared = tile_memory<T>;

  window_reader<T> input;
  tile_operand<T, 3> upstream;  // (window, group, filter)
  dims<4> shape;                // of the gradient
  int64_t filters;              // in a group
  dims<6> blocks;               // (part, group, row, column, filters, channels)
  int64_t part_windows;
  compute_t<T>* parts;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    constexpr int step = tile_type::step::depth;
    const dims<6> at = unravel(block, blocks);
    const int64_t first_filter = at[4] * tile_side, first_channel = at[5] * tile_side;
    const int64_t end = formula::lesser((at[0] + 1) * part_windows, input.windows.count());
    tile_type tile(memory, thread, run_length<tile_side>(shape[1] - first_channel));
    for (int64_t done = at[0] * part_windows; done < end; done += step) {
      tile.fetch(
          [&](int line, int offset) {
            return upstream(done + line < end, {done + line, at[1], first_filter + offset});
          },
          [&](int line, int offset) {
            return input(done + line, at[2], at[3], at[1], first_channel + offset);
          });
      tile.advance();
      if (first_filter + int64_t{thread / strip_threads} * strip_side < filters)
        tile.add(run_length<step>(end - done));
    }
    tile.finish([&](int line, int offset, const auto& run) {
      STRIDA_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (first_filter + line >= filters || first_channel + offset + i >= shape[1]) break;
        const dims<4> place{at[1] * filters + first_filter + line, first_channel + offset + i,
                            at[2], at[3]};
        parts[at[0] * product(shape) + dot(place, row_major(shape))] = run[i];
      }
    });
  }
};

template <class Real, class Gpu, class T, class Space, class Target>
void correlate(context<Gpu>& ctx, const conv_window& window, const view<const T, 4, Space>& input,
               const view<const T, 4, Space>& upstream, const Target& target) {
  const dims<4> shape = target.out.shape();
  const int64_t groups = input.extent(1) / shape[1], filters = shape[0] / groups;
  const window_reader<T> reader(window, input, groups, upstream.shape());
  dims<6> blocks{
      1, groups, shape[2], shape[3], ceil_div(filters, tile_side), ceil_div(shape[1], tile_side)};
  const int64_t part_windows = terms_in_part(reader.windows.count(), product(blocks));
  blocks[0] = ceil_div(reader.windows.count(), part_windows);
  auto* const parts = ctx.memory.template take<Real>(blocks[0] * product(shape));
  ctx.launch(product(blocks),
             filter_gradient_kernel<Gpu, T>{reader, window_reader<T>::by_group(upstream, groups),
                                            shape, filters, blocks, part_windows, parts});
  add_parts(ctx, parts, blocks[0], target);
}

}  // namespace strida::detail::gpu
