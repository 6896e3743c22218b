#pragma once

// A few very long lines. Tables for the whole axis would be larger than the data and serve it only
// a few times, so each task finds the taps of a short stretch and uses them at once.

#include <algorithm>
#include <strida/cpu/engine/tile_io.hpp>
#include <strida/cpu/kernels/resizing/interpolate/band_matrix.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
class long_lines {
 public:
  static bool suit(const resize_axis<R>& along, const resize_axis<R>& across, int64_t planes) {
    return std::max(along.inputs, along.outputs) >= 8192 &&
           planes * std::max(across.inputs, across.outputs) < 16;
  }

  long_lines(context& ctx, band_writer<R> write, const resize_axis<R>& rows,
             const resize_axis<R>& cols)
      : write_(write),
        vertical_(tabulate(ctx, write, rows)),
        cols_(cols),
        stretch_(std::clamp<int64_t>(4096 / cols.max_taps, 1, 512)) {}

  void forward(context& ctx, const view<const R, 4>& in, const sink<R, 4>& out) const {
    const int64_t step = in.stride(3);
    for_each_tile(
        ctx, out, stretch_, [&](int64_t first, const view<R, 4>& tile, const table& taps) {
          const int64_t count = tile.extent(3);
          write_(cols_, first, count, taps.rows, taps.weights);
          for_each_pair(in.shape(), [&](const dims<4>& input, const dims<4>& output, R share) {
            const R* const from = &in[input];
            R* const to = &tile[output];
            for (int64_t i = 0; i < count; ++i) {
              const row band = taps.rows[i];
              const auto term = [&](int64_t k) {
                return band.weight[k] * from[(band.first + k) * step];
              };
              R sum = band.count == 2 ? term(0) + term(1) : 0;
              for (int64_t k = 0; band.count != 2 && k < band.count; ++k) sum += term(k);
              to[i] += share * sum;
            }
          });
        });
  }

  /// A task owns a stretch of the gradient, and visits the outputs that read it.
  void backward(context& ctx, const view<const R, 4>& upstream, const sink<R, 4>& d_input) const {
    const int64_t step = upstream.stride(3);
    const int64_t owned = std::max(
        4 * cols_.max_taps, std::min<int64_t>(2048 / ceil_div(cols_.outputs, cols_.inputs), 2048));
    for_each_tile(
        ctx, d_input, owned, [&](int64_t first, const view<R, 4>& tile, const table& taps) {
          const int64_t size = tile.extent(3);
          const int64_t end =
              first_output([&](pixel_span span) { return span.first >= first + size; });
          int64_t next =
              first_output([&](pixel_span span) { return span.first + span.count > first; });
          for (; next < end; next += stretch_) {
            const int64_t count = std::min(stretch_, end - next);
            write_(cols_, next, count, taps.rows, taps.weights);
            for_each_pair(d_input.shape, [&](const dims<4>& input, const dims<4>& output, R share) {
              const R* const from = &upstream[output] + next * step;
              R* const to = &tile[input];
              for (int64_t i = 0; i < count; ++i) {
                const row band = taps.rows[i];
                const int64_t left = band.first - first;
                const R value = share * from[i * step];
                for (int64_t k = std::max<int64_t>(-left, 0); k < std::min(band.count, size - left);
                     ++k)
                  to[left + k] += band.weight[k] * value;
              }
            });
          }
        });
  }

 private:
  using row = typename band_matrix<R>::row;

  struct table {
    row* rows;
    R* weights;
  };

  /// Calls add(first column, zeros, room for a stretch's taps) for tiles of all the lines.
  template <class Add>
  void for_each_tile(context& ctx, const sink<R, 4>& out, int64_t cols, const Add& add) const {
    const tiling<4> tiles(out.shape, {out.shape[0], out.shape[1], out.shape[2], cols});
    const team crew(ctx, tiles.count(), 4 * std::max(cols_.inputs, cols_.outputs));
    const auto sums = crew.scratch<R>(product(tiles.tile()));
    const auto rows = crew.scratch<row>(stretch_);
    const auto weights = crew.scratch<R>(stretch_ * cols_.max_taps);
    crew.run([&](int worker, int64_t task) {
      const box<4> part = tiles[task];
      const view<R, 4> tile = dense_view(sums[worker], part.shape);
      std::fill_n(tile.data(), tile.size(), R{});
      add(part.origin[3], tile, table{rows[worker], weights[worker]});
      out.write(part.origin, tile);
    });
  }

  /// Calls visit(input line, output line, weight) for each term of the vertical matrix in each
  /// plane.
  template <class Visit>
  void for_each_pair(const dims<4>& shape, const Visit& visit) const {
    for_each_position(box<4>{{}, {shape[0], shape[1], vertical_.outputs, 1}},
                      [&](const dims<4>& at) {
                        const row& band = vertical_.rows[at[2]];
                        for (int64_t k = 0; k < band.count; ++k)
                          visit(dims<4>{at[0], at[1], band.first + k, 0}, at, band.weight[k]);
                      });
  }

  /// The first output whose span passes a test, which all the later ones pass too.
  template <class Test>
  int64_t first_output(const Test& passes) const {
    int64_t low = 0;
    for (int64_t high = cols_.outputs; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      passes(cols_.span(middle)) ? high = middle : low = middle + 1;
    }
    return low;
  }

  band_writer<R> write_;
  band_matrix<R> vertical_;
  const resize_axis<R>& cols_;
  int64_t stretch_;  // outputs whose taps are held at once
};

}  // namespace strida::detail::STRIDA_CPU
