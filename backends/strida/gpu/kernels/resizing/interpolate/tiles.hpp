#pragma once

// For planes. A block takes a tile of one. It filters the rows that the tile reads into shared
// memory, as many at a time as fit, and then filters down the columns.

#include <strida/gpu/kernels/resizing/interpolate/bands.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Input, class Target>
struct resize_tile_kernel {
  static constexpr bool cooperative = true;
  static constexpr int resident_blocks = 4;
  using shape = run_shape<int32_t, 4, 3>;
  using run = registers<Real, shape::width>;
  static constexpr int most_runs = 4;  // of a thread
  static constexpr int staged_values = 72 * 64;

  struct shared {
    packet<Real, shape::width> lines[staged_values / shape::width];
  };

  resize_matrices<Real> by;
  reader<Real, single<shape>, 4, Input> input;
  writer<shape, Target> out;
  run_numbering<single<shape>, 4> tiles;
  int32_t height;
  int32_t width;
  int32_t tile_rows;
  int col_bits;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& staged) const {
    const auto tile = tiles.start(block);
    const int32_t top = tile[2] * tile_rows;
    const int32_t bottom = formula::lesser(top + tile_rows, height);
    const int32_t left = tile[3] << col_bits;
    const int run_bits = col_bits - 2;
    const int own_run = thread & ((1 << run_bits) - 1);
    const int32_t x = left + own_run * shape::width;
    const int32_t own_top = x < width ? top + (thread >> run_bits) : bottom;
    const band& last = by.rows.bands[bottom - 1];
    const auto end = static_cast<int32_t>(last.first) + static_cast<int32_t>(last.count);
    run sums[most_runs] = {};
    for (auto base = static_cast<int32_t>(by.rows.bands[top].first); base < end;) {
      const int32_t count = formula::lesser(end - base, staged_values >> col_bits);
      stage({tile[0], tile[1], base, left}, count, thread, staged);
      Gpu::barrier();
      STRIDA_UNROLL
      for (int i = 0; i < most_runs; ++i) {
        const int32_t y = own_top + i * (block_threads >> run_bits);
        if (y >= bottom) continue;
        filter_down(sums[i], by.rows.bands[y], base, count, staged.lines + own_run, run_bits);
      }
      base += count;
      if (base < end) Gpu::barrier();
    }
    STRIDA_UNROLL
    for (int i = 0; i < most_runs; ++i) {
      const int32_t y = own_top + i * (block_threads >> run_bits);
      if (y >= bottom) continue;
      out({tile[0], tile[1], y, x}, run_length<shape::width>(width - x), sums[i]);
    }
  }

  /// Filters `count` rows from `corner` on. A thread keeps to a column, two rows at a time, so that
  /// more loads are on their way at once.
  STRIDA_KERNEL void stage(const registers<int32_t, 4>& corner, int32_t count, int thread,
                           shared& staged) const {
    const int col = thread & ((1 << col_bits) - 1);
    if (corner[3] + col >= width) return;
    Real* const column = &staged.lines[0].elements[0] + col;
    const int rows_apart = block_threads >> col_bits;
    tap_group<Real, int32_t> taps(by.cols, corner[3] + col);
    for (bool starts = true; starts || taps.advance(); starts = false) {
      STRIDA_NO_UNROLL
      for (int32_t row = thread >> col_bits; row < count; row += 2 * rows_apart) {
        const int32_t other = row + rows_apart < count ? row + rows_apart : row;
        registers<Real, 2> sums{};
        if (!starts) sums = {column[row << col_bits], column[other << col_bits]};
        taps.filter(sums, [&](int32_t x) {
          return registers<Real, 2>{input.element({corner[0], corner[1], corner[2] + row, x}),
                                    input.element({corner[0], corner[1], corner[2] + other, x})};
        });
        column[row << col_bits] = sums[0];
        column[other << col_bits] = sums[1];
      }
    }
  }

  STRIDA_KERNEL void filter_down(run& sum, const band& down, int32_t base, int32_t count,
                                 const packet<Real, shape::width>* lines, int run_bits) const {
    const int32_t first = static_cast<int32_t>(down.first) - base;
    const int32_t end = formula::lesser(first + static_cast<int32_t>(down.count), count);
    const int32_t weights_at = static_cast<int32_t>(down.offset) - first;
    STRIDA_NO_UNROLL
    for (int32_t row = formula::greater(first, 0); row < end; ++row) {
      const packet<Real, shape::width> line = lines[row << run_bits];
      add_scaled(sum, by.rows.weights[weights_at + row], widened<Real>(line));
    }
  }
};

/// Whether a result's planes are contiguous along their rows, and would fill enough of a tile.
template <class Out>
bool suits_tiles(const Out& out) {
  return out.stride(3) == 1 && out.extent(3) >= 16 && out.extent(2) * out.extent(3) >= 512;
}

template <class Gpu, class Real, class Input, class Target>
void resize_tiles(context<Gpu>& ctx, const resize_matrices<Real>& by, const Input& input,
                  const Target& target) {
  using kernel = resize_tile_kernel<Gpu, Real, Input, Target>;
  constexpr int64_t busy_blocks = 128;
  const dims<4> shape = target.out.shape();
  const int col_bits = std::min(bits_for(shape[3]), 6);
  const int64_t rows_at_once = block_threads * kernel::shape::width >> col_bits;
  dims<4> tiles{shape[0], shape[1], ceil_div(shape[2], rows_at_once),
                ceil_div(shape[3], 1 << col_bits)};
  const int64_t runs = std::clamp<int64_t>(product(tiles) / busy_blocks, 1, kernel::most_runs);
  tiles[2] = ceil_div(tiles[2], runs);
  ctx.launch(product(tiles), kernel{by,
                                    input,
                                    target,
                                    {tiles, row_major(tiles)},
                                    static_cast<int32_t>(shape[2]),
                                    static_cast<int32_t>(shape[3]),
                                    static_cast<int32_t>(runs * rows_at_once),
                                    col_bits});
}

}  // namespace strida::detail::gpu
