#pragma once

// A task packs a block of one cloud's channels, so that each index moves all of them at once.

#include <algorithm>
#include <strida/cpu/kernels/points/group_points/interface.hpp>
#include <strida/cpu/primitives/weighted_gather.hpp>

namespace strida::detail::STRIDA_CPU {

inline constexpr int64_t packed_channels = 8;

/// The picks of the outputs from `first` on, as a table of taps. Point -1 stands for a bad index.
template <class R, int Taps>
struct picked_taps {
  static constexpr int taps = Taps;
  picked_points<R> picks;
  int64_t first;
  int64_t points;

  STRIDA_INLINE weighted_tap<R> operator()(int64_t output, int tap) const {
    const int64_t at = Taps * (first + output) + tap;
    const auto point = static_cast<std::uint32_t>(picks.indices[at]);
    if (point >= points) [[unlikely]]
      return {-1, 0};
    return {point, Taps == 1 ? 1 : picks.weights[at]};
  }
};

/// The outputs in a tile: whole groups, if they fit.
template <int Rank>
int64_t tile_outputs_of(const dims<Rank>& results) {
  constexpr int64_t most = 512;
  const int64_t group = plane_size(results) / results[2];
  return group <= most ? most / group * group : most;
}

/// Calls visit(origin, block, tile) for blocks of the features. The block and the tile are packed,
/// and hold zeros.
template <class R, int Rank, class Visit>
void for_each_packed_block(context& ctx, const dims<3>& features, const dims<Rank>& results,
                           const Visit& visit) {
  const int64_t tile_outputs = tile_outputs_of(results);
  const tiling<3> blocks(features, {1, packed_channels, features[2]});
  const team crew(ctx, blocks.count(), product(results) + product(features));
  const int64_t size = (tile_outputs + 1 + features[2]) * packed_channels;
  const auto scratch = crew.scratch<R>(size);
  crew.run([&](int worker, int64_t task) {
    const auto [origin, shape] = blocks[task];
    const pitched<R> tile{scratch[worker], packed_channels};
    std::fill_n(tile.data, size, R{});
    visit(origin, interleaved_view(tile[tile_outputs + 1], shape, packed_channels), tile);
  });
}

/// Calls visit(box of rows, table) for the tiles of the results that read a block.
template <class R, int Rank, class Visit>
void for_each_picked_tile(const picked_points<R>& picks, const dims<Rank>& results,
                          const dims<3>& origin, const dims<3>& block, const Visit& visit) {
  const int64_t step = tile_outputs_of(results);
  const int64_t end = (origin[0] + 1) * plane_size(results);
  for (int64_t first = origin[0] * plane_size(results); first < end; first += step) {
    const box<2> part{{first, origin[1]}, {std::min(step, end - first), block[1]}};
    picks.weights == nullptr ? visit(part, picked_taps<R, 1>{picks, first, block[2]})
                             : visit(part, picked_taps<R, 3>{picks, first, block[2]});
  }
}

template <class R, int Rank>
void group_points_kernels<R, Rank>::forward(context& ctx, const picked_points<R>& picks,
                                            const source<R, 3>& features,
                                            const sink<R, Rank>& out) {
  const auto gather_block = [&](const dims<3>& origin, const view<R, 3>& block, pitched<R> tile) {
    features.fill(origin, block);
    for_each_picked_tile(
        picks, out.shape, origin, block.shape(),
        [&]<class Table>(const box<2>& part, const Table& table) {
          kernel_for(ctx, baseline::weighted_gather<R, Table>, avx2::weighted_gather<R, Table>)(
              table, part.shape[0], {block.data(), packed_channels}, packed_channels, tile);
          out.write_rows(part, tile.data, {packed_channels, 1});
        });
  };
  for_each_packed_block<R>(ctx, features.shape, out.shape, gather_block);
}

template <class R, int Rank>
void group_points_kernels<R, Rank>::backward(context& ctx, const picked_points<R>& picks,
                                             const source<R, Rank>& upstream,
                                             const sink<R, 3>& gradient) {
  const auto scatter_block = [&](const dims<3>& origin, const view<R, 3>& block, pitched<R> tile) {
    for_each_picked_tile(
        picks, upstream.shape, origin, block.shape(),
        [&]<class Table>(const box<2>& part, const Table& table) {
          upstream.fill_rows(part, tile.data, {packed_channels, 1});
          kernel_for(ctx, baseline::weighted_scatter<R, Table>, avx2::weighted_scatter<R, Table>)(
              table, part.shape[0], {block.data(), packed_channels}, packed_channels, tile);
        });
    gradient.write(origin, block);
  };
  for_each_packed_block<R>(ctx, gradient.shape, upstream.shape, scatter_block);
}

}  // namespace strida::detail::STRIDA_CPU
