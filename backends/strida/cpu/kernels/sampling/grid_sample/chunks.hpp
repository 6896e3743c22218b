#pragma once

// Reads the grid and the upstream gradient, a chunk of points at a time.

#include <algorithm>
#include <strida/cpu/kernels/sampling/grid_sample/passes.hpp>

namespace strida::detail::STRIDA_CPU {

/// The narrowest vectors that the kernels take a pixel's channels in.
template <class R>
inline constexpr int64_t least_lanes = 16 / sizeof(R);

/// Whether the grid is made of ramps and matrices, which vectorise along rows but not over pairs.
template <class R>
bool is_generated(const source<R, 4>& grid) {
  const auto broadcast = [](const strided_operand& input) {
    return input.strides[2] == 0 || input.strides[3] == 0;
  };
  return std::any_of(grid.body.inputs, grid.body.inputs + grid.body.input_count, broadcast);
}

/// The (x, y) pairs of one chunk of image `n`.
template <class R>
[[gnu::noinline]] const R* read_points(const source<R, 4>& grid, int64_t n, const box<2>& chunk,
                                       R* scratch) {
  if (const int64_t count = product(chunk.shape); count >= 64 && is_generated(grid)) {
    alignas(cache_line) R planes[2][max_chunk_points];
    grid.fill({n, chunk.origin[0], chunk.origin[1], 0},
              view<R, 4>({}, planes[0], {1, chunk.shape[0], chunk.shape[1], 2},
                         {0, chunk.shape[1], 1, max_chunk_points}));
    grid.body.copiers[__builtin_ctz(sizeof(R))](
        {reinterpret_cast<std::byte*>(scratch), 2, 1},
        {reinterpret_cast<std::byte*>(planes[0]), 1, max_chunk_points}, count, 2, false);
    return scratch;
  }
  return grid
      .read({n, chunk.origin[0], chunk.origin[1], 0},
            dense_view(scratch, dims<4>{1, chunk.shape[0], chunk.shape[1], 2}))
      .data();
}

/// Fetches the chunk that follows `chunk` in a dense grid.
template <class R>
lookahead next_points(const source<R, 4>& grid, int64_t n, const box<2>& chunk, int64_t lanes) {
  const std::byte* const start = grid.address({n, chunk.origin[0], chunk.origin[1], 0});
  if (start == nullptr || grid.strides[2] != 2) return {};
  const int64_t bytes = 2 * product(chunk.shape) * grid.element_bytes();
  return {start + bytes, 1, bytes, 0, ceil_div(product(chunk.shape), lanes)};
}

/// upstream[point][channel] for a chunk. A kernel may read on to the end of the last group
/// of points, and a vector past that.
template <class R>
[[gnu::noinline]] const R* read_interleaved(const source<R, 4>& upstream, const box<4>& part,
                                            R* scratch, int64_t lanes) {
  const auto tile = interleaved_view(scratch, part.shape, part.shape[1]);
  const view<const R, 4> whole({}, upstream.memory, upstream.shape, upstream.strides);
  const int64_t slack = round_up(tile.size(), lanes * part.shape[1]) - tile.size() + lanes;
  if (upstream.lends(tile) &&
      dot(part.origin, upstream.strides) + tile.size() + slack <= reach_of(whole).high)
    return upstream.read(part.origin, tile).data();
  upstream.fill(part.origin, tile);
  std::fill_n(scratch + tile.size(), slack, R{});
  return scratch;
}

/// Fetches what follows `part` in each of its planes, which is most often the next chunk.
template <class R>
lookahead next_chunk(const source<R, 4>& upstream, const box<4>& part, int64_t lanes) {
  const std::byte* const start = upstream.address(part.origin);
  const int64_t size = upstream.element_bytes();
  if (start == nullptr) return {};
  const int64_t points = part.shape[2] * part.shape[3];
  const bool planar = upstream.strides[3] == 1;
  const int64_t run = points * std::min(upstream.strides[3], part.shape[1]);
  if (run <= 0 || (!planar && upstream.strides[3] != part.shape[1])) return {};
  return {start + run * size, planar ? part.shape[1] : 1, run * size, upstream.strides[1] * size,
          ceil_div(points, lanes)};
}

inline box<4> chunk_box(int64_t n, int64_t channel, int64_t channels, const box<2>& chunk) {
  return {{n, channel, chunk.origin[0], chunk.origin[1]},
          {1, channels, chunk.shape[0], chunk.shape[1]}};
}

}  // namespace strida::detail::STRIDA_CPU
