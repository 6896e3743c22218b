#pragma once

// The input's gradient. A task owns a band of rows for a block of channels, and sums it in scratch
// memory in the order of the points, so the bits do not depend on how the rows are divided.

#include <algorithm>
#include <strida/cpu/kernels/sampling/grid_sample/chunks.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
void sum_in_bands(context& ctx, const scatter_passes<R>& passes, const grid_sample_op<R>& op,
                  const source<R, 4>& upstream, const source<R, 4>& grid,
                  const sink<R, 4>& d_input) {
  const int64_t lanes = passes.listing.lanes;
  const dims<4> shape = d_input.shape;
  const int64_t images = shape[0];
  const int64_t height = shape[2];
  // Where upstream is read in place, a point costs a band little unless it lands there.
  const bool in_place = upstream.memory != nullptr && upstream.strides[1] == 1 &&
                        upstream.strides[3] == shape[1] && shape[1] <= 512;
  const int64_t block = std::min<int64_t>(shape[1], in_place                                ? 512
                                                    : channels_last(shape, d_input.strides) ? 32
                                                                                            : 8);
  const int64_t pitch = round_up(block, block <= least_lanes<R> ? least_lanes<R> : lanes);
  const int64_t blocks = ceil_div(shape[1], block);
  const auto chunks = tiling<2>::of_size(
      {upstream.shape[2], upstream.shape[3]},
      in_place ? max_chunk_points
               : std::min<int64_t>(max_chunk_points, l1_tile_bytes / int64_t{sizeof(R)} / block));
  const int64_t work = product(upstream.shape) * passes.listing.taps + product(shape);

  const int64_t row_bytes = shape[3] * pitch * int64_t{sizeof(R)};
  int64_t band_rows = ceil_div(
      height, ceil_div(team::size_for(ctx, images * blocks * height, work), images * blocks));
  const workspace::scope scope(ctx.memory);
  row_span* spans = nullptr;
  if (band_rows < height || height * row_bytes > l2_tile_bytes) {
    spans = ctx.memory.take<row_span>(images * chunks.count());
    constexpr int64_t batch = 16;
    const team crew(ctx, images * chunks.count(), product(grid.shape), batch);
    const auto scratch = crew.scratch<R>(2 * max_chunk_points);
    crew.run([&](int worker, int64_t i) {
      const box<2> chunk = chunks[i % chunks.count()];
      spans[i] = passes.rows_touched(
          op, read_points(grid, i / chunks.count(), chunk, scratch[worker]), product(chunk.shape));
    });
    const int64_t max_visits = in_place ? std::max<int64_t>(block / 4, 2) : 2;
    band_rows = std::min(
        band_rows, choose_band_rows(spans, images * chunks.count(), height, row_bytes, max_visits));
    band_rows = std::min(band_rows, std::max<int64_t>((int64_t{1} << 30) / row_bytes, 1));
  }

  const tiling<3> tasks({images, shape[1], height}, {1, block, band_rows});
  const team crew(ctx, tasks.count(), work);
  const auto sums = crew.scratch<R>((band_rows * shape[3] + 1) * pitch);
  const auto tables = crew.scratch<std::byte>(passes.listing.table_bytes);
  const auto pairs = crew.scratch<R>(2 * max_chunk_points);
  const auto tiles = crew.scratch<R>(round_up(product(chunks.tile()), lanes) * block);
  crew.run([&](int worker, int64_t task) {
    const auto [origin, size] = tasks[task];
    const gradient_band<R> band{sums[worker],
                                static_cast<int32_t>(origin[2]),
                                static_cast<int32_t>(size[2]),
                                static_cast<int32_t>(shape[3]),
                                static_cast<int32_t>(pitch),
                                size[1]};
    std::fill_n(band.sums, band.size(), R{});
    void* const table = tables[worker];
    for (int64_t index = 0; index < chunks.count(); ++index) {
      const row_span* span =
          spans != nullptr ? spans + origin[0] * chunks.count() + index : nullptr;
      if (span != nullptr &&
          (span->last < band.first_row || span->first >= band.first_row + band.rows))
        continue;
      const box<2> chunk = chunks[index];
      const int64_t count = product(chunk.shape);
      const lookahead next_grid = next_points(grid, origin[0], chunk, lanes);
      passes.listing.fill(op, {}, read_points(grid, origin[0], chunk, pairs[worker]), count, table);
      const R* const g = read_interleaved(upstream, chunk_box(origin[0], origin[1], size[1], chunk),
                                          tiles[worker], lanes);
      const lookahead next =
          in_place && block > lanes
              ? lookahead{}
              : next_chunk(upstream, chunk_box(origin[0], origin[1], size[1], chunk), lanes);
      passes.scatter(band, table, count, g, next, next_grid);
    }
    d_input.write({origin[0], origin[1], origin[2], 0},
                  interleaved_view(band.sums, {1, size[1], size[2], shape[3]}, pitch));
  });
}

}  // namespace strida::detail::STRIDA_CPU
