#pragma once

// Applies one banded matrix to the rows of every plane, and another to its columns. Backward uses
// the transposed matrices, so it gathers too, and needs no atomics.

#include <strida/gpu/executor.hpp>
#include <strida/ops/resize.hpp>

namespace strida::detail::gpu {

/// Result i of a pass is the sum over k of weight(i, span, k) times value span.first + k.
template <class Real, bool Transposed>
struct band_table {
  int64_t max_taps;
  Real* weights;  // [output][tap]
  pixel_span* by_output;
  pixel_span* spans;  // by result

  STRIDA_KERNEL Real weight(int64_t i, const pixel_span& span, int64_t k) const {
    const int64_t output = Transposed ? span.first + k : i;
    return weights[output * max_taps + (Transposed ? i - by_output[output].first : k)];
  }
};

/// Fills the tables of both axes in one launch.
template <class Real, bool Transposed>
struct tabulate_body {
  resize_axis<Real> rows;
  resize_axis<Real> cols;
  band_table<Real, Transposed> row_table;
  band_table<Real, Transposed> col_table;

  STRIDA_KERNEL void operator()(int64_t i) const {
    fill(rows, row_table, i);
    fill(cols, col_table, i);
  }

  STRIDA_KERNEL static void fill(const resize_axis<Real>& axis,
                                 const band_table<Real, Transposed>& table, int64_t i) {
    if (i < axis.outputs) {
      table.by_output[i] = axis.span(i);
      axis.weights(i, table.weights + i * table.max_taps);
    }
    if (!Transposed || i >= axis.inputs) return;
    const int64_t first = first_where(axis.outputs, [&](int64_t o) {
      const pixel_span span = axis.span(o);
      return span.first + span.count > i;
    });
    table.spans[i] = {first, first_where(axis.outputs, [&](int64_t o) {
                               return axis.span(o).first > i;
                             }) - first};
  }
};

/// A thread takes a run of channels of one result: for channels-last data, and for small planes.
template <class Real, class Shape, class Table, class Input, class Target>
struct resample_body {
  using index = typename Shape::index;
  Table rows;
  Table cols;
  reader<Real, Shape, 4, Input> input;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<index, 4>& at, int length) const {
    const pixel_span down = rows.spans[at[2]];
    const pixel_span across = cols.spans[at[3]];
    registers<Real, Shape::width> sum{};
    for (index j = 0; j < static_cast<index>(down.count); ++j) {
      registers<Real, Shape::width> line{};
      for (index i = 0; i < static_cast<index>(across.count); ++i) {
        add_scaled(line, cols.weight(at[3], across, i),
                   input({at[0], at[1], static_cast<index>(down.first) + j,
                          static_cast<index>(across.first) + i},
                         length));
      }
      add_scaled(sum, rows.weight(at[2], down, j), line);
    }
    out(at, length, sum);
  }
};

struct resample_tile {
  using shape = run_shape<int32_t, 4, 3>;
  static constexpr int cols = 64;
  static constexpr int rows = 32;
  static constexpr int staged_rows = 48;
  static constexpr int thread_rows = block_threads / (cols / shape::width);
  static constexpr int runs_per_thread = rows / thread_rows;
};

/// A block takes a tile of one plane. It filters the rows that the tile reads into shared memory,
/// `staged_rows` at a time, and then filters down the columns.
template <class Gpu, class Real, class Table, class Input, class Target>
struct resample_tile_kernel : resample_tile {
  static constexpr bool cooperative = true;
  struct shared {
    packet<Real, shape::width> lines[staged_rows][cols / shape::width];
  };
  Table row_table;
  Table col_table;
  reader<Real, single<shape>, 4, Input> input;
  writer<shape, Target> out;
  run_numbering<single<shape>, 4> tiles;
  int32_t height;
  int32_t width;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& staged) const {
    const auto tile = tiles.start(block);
    const int32_t top = tile[2] * rows;
    const int32_t left = tile[3] * cols;
    const pixel_span last = row_table.spans[top + rows < height ? top + rows - 1 : height - 1];
    const auto end = static_cast<int32_t>(last.first + last.count);
    const int run = thread % (cols / shape::width);
    const int32_t first_row = top + thread / (cols / shape::width);
    registers<Real, shape::width> sums[runs_per_thread] = {};
    for (auto base = static_cast<int32_t>(row_table.spans[top].first); base < end;
         base += staged_rows) {
      const int32_t count = end - base < staged_rows ? end - base : staged_rows;
      stage(tile, left + thread % cols, base, count, thread, staged);
      Gpu::barrier();
      STRIDA_UNROLL
      for (int i = 0; i < runs_per_thread; ++i) {
        const int32_t y = first_row + i * thread_rows;
        if (y >= height) continue;
        const pixel_span down = row_table.spans[y];
        const auto offset = static_cast<int32_t>(down.first) - base;
        for (int32_t k = offset < 0 ? -offset : 0; k < down.count && offset + k < count; ++k) {
          const packet<Real, shape::width> line = staged.lines[offset + k][run];
          const Real weight = row_table.weight(y, down, k);
          STRIDA_UNROLL
          for (int x = 0; x < shape::width; ++x) sums[i][x] += weight * line.elements[x];
        }
      }
      Gpu::barrier();
    }
    const int32_t x = left + run * shape::width;
    STRIDA_UNROLL
    for (int i = 0; i < runs_per_thread; ++i) {
      const int32_t y = first_row + i * thread_rows;
      if (y < height && x < width)
        out({tile[0], tile[1], y, x}, width - x < shape::width ? width - x : shape::width, sums[i]);
    }
  }

  STRIDA_KERNEL void stage(const registers<int32_t, 4>& tile, int32_t x, int32_t base,
                           int32_t count, int thread, shared& staged) const {
    // Eight weights cover an enlargement and the adjoint of a doubling; they stay in registers.
    constexpr int held = 8;
    const pixel_span across = x < width ? col_table.spans[x] : pixel_span{0, 0};
    const auto first = static_cast<int32_t>(across.first);
    const auto taps = static_cast<int32_t>(across.count);
    registers<Real, held> weight;
    STRIDA_UNROLL
    for (int k = 0; k < held; ++k) weight[k] = k < taps ? col_table.weight(x, across, k) : 0;
    for (int32_t row = thread / cols; row < count; row += block_threads / cols) {
      Real sum = 0;
      STRIDA_UNROLL
      for (int k = 0; k < held; ++k) {
        if (k < taps) sum += weight[k] * input({tile[0], tile[1], base + row, first + k})[0];
      }
      for (int32_t k = held; k < taps; ++k)
        sum += col_table.weight(x, across, k) * input({tile[0], tile[1], base + row, first + k})[0];
      staged.lines[row][thread % cols / shape::width].elements[thread % shape::width] = sum;
    }
  }
};

template <class Real, bool Transposed, class Gpu, class Input, class Target>
void resample(context<Gpu>& ctx, const resize_axis<Real>& rows, const resize_axis<Real>& cols,
              const Input& input, const Target& target) {
  using table = band_table<Real, Transposed>;
  const auto new_table = [&](const resize_axis<Real>& axis) {
    auto* const by_output = ctx.memory.template take<pixel_span>(axis.outputs);
    return table{axis.max_taps, ctx.memory.template take<Real>(axis.outputs * axis.max_taps),
                 by_output,
                 Transposed ? ctx.memory.template take<pixel_span>(axis.inputs) : by_output};
  };
  const table row_table = new_table(rows);
  const table col_table = new_table(cols);
  const dims<4> shape = target.out.shape();
  ctx.for_each_index(std::max({rows.outputs, cols.outputs, shape[2], shape[3]}),
                     tabulate_body<Real, Transposed>{rows, cols, row_table, col_table});

  const bool fits = fits_narrow(input, target);
  // A strong forward shrink skips most rows, which a tile would filter all the same.
  const bool reads_all_rows = Transposed || rows.ratio <= static_cast<Real>(rows.max_taps);
  if (fits && reads_all_rows && target.out.stride(3) == 1 && shape[3] >= resample_tile::cols / 4 &&
      shape[2] >= resample_tile::rows / 4) {
    const dims<4> tiles{shape[0], shape[1], ceil_div(shape[2], resample_tile::rows),
                        ceil_div(shape[3], resample_tile::cols)};
    return ctx.launch(product(tiles), resample_tile_kernel<Gpu, Real, table, Input, Target>{
                                          {},
                                          row_table,
                                          col_table,
                                          input,
                                          target,
                                          {tiles, row_major(tiles)},
                                          static_cast<int32_t>(shape[2]),
                                          static_cast<int32_t>(shape[3])});
  }
  with_run_shape<packet_width<typename decltype(target.out)::value_type>, 1>(
      fits, [&]<class Shape>(Shape) {
        for_each_run<Shape>(
            ctx, shape, target.out.strides(),
            resample_body<Real, Shape, table, Input, Target>{row_table, col_table, input, target});
      });
}

}  // namespace strida::detail::gpu
