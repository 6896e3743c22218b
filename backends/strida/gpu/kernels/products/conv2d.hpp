#pragma once

// Both products gather the pixels under a tap straight into the matrix tile. Images have their
// channels last, and are read as rows of one group's channels.

#include <strida/gpu/kernels/products/filters_by_tap.hpp>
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

  STRIDA_KERNEL bool has(int64_t y, int64_t x) const {
    using index = std::uint64_t;
    return static_cast<index>(y) < static_cast<index>(size[0]) &&
           static_cast<index>(x) < static_cast<index>(size[1]);
  }

  /// The number of the pixel under a tap of the window `at`, or -1 in the padding.
  STRIDA_KERNEL int64_t pixel(const registers<int64_t, 3>& at, int64_t row, int64_t col) const {
    const int64_t y = window.source(0, at[1], row), x = window.source(1, at[2], col);
    return has(y, x) ? (at[0] * size[0] + y) * size[1] + x : -1;
  }
};

/// A block owns some filters of one group at some windows. Each tap's channels are padded to whole
/// packets, so a step of a narrow layer takes several taps.
template <class Gpu, class T, class Shape, class Target>
struct convolution_kernel : tile_kernel<Gpu, T, Shape> {
  using tile_type = matrix_tile<Gpu, T, Shape>;

  window_reader<T> input;
  tile_operand<T, 3> weight;             // (filter, tap, channel)
  dims<5> shape;                         // of the filters
  run_numbering<one_element, 3> blocks;  // (windows, group, filters)
  bool filters_last;
  bool allow_tf32;
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread,
                                typename tile_type::memory& memory) const {
    const auto at = blocks.start(block);
    const int64_t first_window = at[0] * Shape::rows;
    const int64_t first_filter = at[1] * shape[1] + at[2] * Shape::columns;
    const tile_plan plan{run_length<Shape::rows>(input.windows.count() - first_window),
                         run_length<Shape::columns>(shape[1] - at[2] * Shape::columns), allow_tf32};
    tile_type tile(memory, thread, plan);
    add_taps(tile, plan, at[1], first_window, first_filter);
    tile.template finish<1>(!filters_last, [&](int window, int filter, const auto& sum) {
      const auto place = input.windows.start(first_window + window);
      out({place[0], first_filter + filter, place[1], place[2]}, 1, sum);
    });
  }

 private:
  /// Where a window's first tap lies.
  struct corner {
    int32_t y, x;
    int64_t offset;
  };

  STRIDA_KERNEL corner corner_of(int64_t window, int64_t group) const {
    const auto at = input.windows.start(window);
    const int64_t y = input.window.source(0, at[1], 0), x = input.window.source(1, at[2], 0);
    return {static_cast<int32_t>(y), static_cast<int32_t>(x),
            input.pixels.offset({(at[0] * input.size[0] + y) * input.size[1] + x, group, 0})};
  }

  STRIDA_KERNEL void add_taps(tile_type& tile, const tile_plan& plan, int64_t group,
                              int64_t first_window, int64_t first_filter) const {
    corner corners[tile_type::row_step::packets];
    STRIDA_UNROLL
    for (int i = 0; i < tile_type::row_step::packets; ++i)
      corners[i] =
          corner_of(first_window + formula::lesser(tile.rows.line(i), plan.rows - 1), group);
    const int64_t padded = round_up(shape[2], tile_operand<T, 3>::width);
    int64_t left = shape[3] * shape[4] * padded, channel = tile.rows.place();
    int32_t row = 0, col = 0;
    tile.add_steps(ceil_div(left, tile_type::step_terms), [&] {
      for (; channel >= padded; channel -= padded) {
        row += ++col == shape[4] ? 1 : 0;
        col = col == shape[4] ? 0 : col;
      }
      const int64_t channels = row < shape[3] ? shape[2] - channel : 0;
      const int64_t down = row * input.window.dilation[0], across = col * input.window.dilation[1];
      const int64_t pixel = input.pixels.offset({down * input.size[1] + across, 0, channel});
      tile.rows.copy(input.pixels, channels, [&](int i) {
        return packet_source{input.has(corners[i].y + down, corners[i].x + across),
                             corners[i].offset + pixel};
      });
      const int line = tile.columns.line(0);
      tile.columns.copy_lines(weight, channels, plan.columns - line,
                              weight.offset({first_filter + line, row * shape[4] + col, channel}),
                              weight.bytes[0]);
      channel += tile_type::step_terms;
      left -= tile_type::step_terms;
      return tile_type::slices_with(left + tile_type::step_terms);
    });
  }
};

/// A group of one channel would leave the tile nearly empty, so a thread takes one result.
template <class T, class Target>
struct depthwise_convolution_body {
  window_reader<T> input;
  tile_operand<T, 3> weight;
  dims<5> shape;
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(const registers<int64_t, 4>& at, int) const {
    const int64_t group = at[1] / shape[1];
    compute_t<T> sum = 0;
    for (int64_t row = 0; row < shape[3]; ++row) {
      for (int64_t col = 0; col < shape[4]; ++col) {
        const int64_t pixel = input.pixel({at[0], at[2], at[3]}, row, col);
        sum += weight.element({at[1], row * shape[4] + col, 0}) *
               (pixel >= 0 ? input.pixels.element({pixel, group, 0}) : 0);
      }
    }
    write_element(out, at, sum);
  }
};

/// `weight` is a dense (group, filter, row, column, channel) of a `shape` that has the channels
/// third.
template <class Gpu, class T, class Space, class Target>
void convolve_by_tap(context<Gpu>& ctx, const conv_window& window,
                     const view<const T, 4, Space>& input, const T* weight, const dims<5>& shape,
                     const Target& target) {
  const auto by_tap =
      dense_view<Space>(weight, dims<3>{shape[0] * shape[1], shape[3] * shape[4], shape[2]});
  const window_reader<T> reader(window, input, shape[0], target.out.shape());
  if (shape[2] == 1 && shape[1] < fragment_side) {
    return for_each_run<one_element>(
        ctx, target.out.shape(), target.out.strides(),
        depthwise_convolution_body<T, Target>{reader, by_tap, shape, target});
  }
  const int64_t least = ceil_div(Gpu::multiprocessors, shape[0]);
  with_tile_shape<T>(reader.windows.count(), shape[1], least, [&]<class Shape>(Shape) {
    const dims<3> blocks{ceil_div(reader.windows.count(), Shape::rows), shape[0],
                         ceil_div(shape[1], Shape::columns)};
    ctx.launch(product(blocks),
               convolution_kernel<Gpu, T, Shape, Target>{{},
                                                         reader,
                                                         by_tap,
                                                         shape,
                                                         {blocks, row_major(blocks)},
                                                         innermost_axis(target.out) == 1,
                                                         ctx.allow_tf32,
                                                         target});
  });
}

template <class Real, class Gpu, class T, class Space, class Filters, class Target>
void convolve(context<Gpu>& ctx, const conv_window& window, const view<const T, 4, Space>& input,
              const Filters& filters, const Target& target) {
  convolve_by_tap(ctx, window, input, filters_by_tap<T>(ctx, filters), filters.shape(), target);
}

/// A block owns some filters by some channels of one tap, over one part of the windows.
template <class Gpu, class T>
struct filter_gradient_kernel : tile_kernel<Gpu, T, small_tile> {
  using tile_type = matrix_tile<Gpu, T, small_tile>;

  window_reader<T> input;
  tile_operand<T, 3> upstream;  // (window, group, filter)
  dims<4> shape;                // of the gradient
  int64_t filters;              // in a group
  dims<6> blocks;               // (part, group, row, column, filters, channels)
  int64_t part_windows;
  bool allow_tf32;
  compute_t<T>* parts;

  STRIDA_KERNEL void operator()(int64_t block, int thread,
                                typename tile_type::memory& memory) const {
    const dims<6> at = unravel(block, blocks);
    const int64_t first_filter = at[4] * small_tile::rows;
    const int64_t first_channel = at[5] * small_tile::columns;
    tile_type tile(
        memory, thread,
        {run_length<small_tile::rows>(filters - first_filter),
         run_length<small_tile::columns>(shape[1] - first_channel), allow_tf32, true, true});
    const int64_t filter = first_filter + tile.rows.place();
    const int64_t channel = first_channel + tile.columns.place();
    int64_t done = at[0] * part_windows;
    const int64_t end = formula::lesser(done + part_windows, input.windows.count());
    tile.add_steps(ceil_div(end - done, tile_type::step_terms), [&] {
      const int64_t first = done + tile.rows.line(0);
      tile.rows.copy_lines(upstream, filters - filter, end - first,
                           upstream.offset({first, at[1], filter}), upstream.bytes[0]);
      tile.columns.copy(input.pixels, shape[1] - channel, [&](int i) {
        const int64_t window = done + tile.columns.line(i);
        const int64_t pixel =
            window < end ? input.pixel(input.windows.start(window), at[2], at[3]) : -1;
        return packet_source{pixel >= 0, input.pixels.offset({pixel, at[1], channel})};
      });
      done += tile_type::step_terms;
      return tile_type::slices_with(end - done + tile_type::step_terms);
    });
    tile.template finish<1>(false, [&](int row, int column, const auto& sum) {
      const dims<4> place{at[1] * filters + first_filter + row, first_channel + column, at[2],
                          at[3]};
      parts[at[0] * product(shape) + dot(place, row_major(shape))] = sum[0];
    });
  }
};

template <class Real, class Gpu, class T, class Space, class Target>
void correlate(context<Gpu>& ctx, const conv_window& window, const view<const T, 4, Space>& input,
               const view<const T, 4, Space>& upstream, const Target& target) {
  const dims<4> shape = target.out.shape();
  const int64_t groups = input.extent(1) / shape[1], filters = shape[0] / groups;
  const window_reader<T> reader(window, input, groups, upstream.shape());
  dims<6> blocks{1,
                 groups,
                 shape[2],
                 shape[3],
                 ceil_div(filters, small_tile::rows),
                 ceil_div(shape[1], small_tile::columns)};
  const int64_t part_windows = terms_in_part(reader.windows.count(), product(blocks));
  blocks[0] = ceil_div(reader.windows.count(), part_windows);
  auto* const parts = ctx.memory.template take<Real>(blocks[0] * product(shape));
  ctx.launch(product(blocks),
             filter_gradient_kernel<Gpu, T>{{},
                                            reader,
                                            window_reader<T>::by_group(upstream, groups),
                                            shape,
                                            filters,
                                            blocks,
                                            part_windows,
                                            ctx.allow_tf32,
                                            parts});
  add_parts(ctx, parts, blocks[0], target);
}

}  // namespace strida::detail::gpu
