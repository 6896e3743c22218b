#pragma once

// A task interleaves a block of one cloud's channels, so that each index moves a whole cell.

#include <algorithm>
#include <strida/cpu/kernels/points/group_points/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, int Rank>
class channel_blocks {
 public:
  static constexpr int width = 8;

  channel_blocks(context& ctx, const dims<3>& features, const dims<Rank>& results)
      : points_(features[2]),
        results_(results),
        per_row_(Rank == 4 ? results[Rank - 1] : 1),
        rows_(std::max<int64_t>(512 / std::max<int64_t>(per_row_, 1), 1)),
        blocks_(features, {1, width, points_}),
        crew_(ctx, blocks_.count(), product(results) + product(features)),
        cells_(crew_.template scratch<R>(points_ * width)),
        tiles_(crew_.template scratch<R>(rows_ * per_row_ * width)) {}

  /// Calls visit(origin, cells of the block, a tile's memory), with zeros in all of the cells.
  template <class Visit>
  void run(const Visit& visit) const {
    crew_.run([&](int worker, int64_t task) {
      const auto [origin, shape] = blocks_[task];
      std::fill_n(cells_[worker], points_ * width, R{});
      std::fill_n(tiles_[worker], rows_ * per_row_ * width, R{});
      visit(origin, view<R, 3>{{}, cells_[worker], shape, {0, 1, width}}, tiles_[worker]);
    });
  }

  /// Calls visit(origin, tile, its first output's number in the batch, its number of outputs).
  template <class Visit>
  void for_each_tile(const dims<3>& block, int64_t channels, R* memory, const Visit& visit) const {
    for (int64_t row = 0; row < results_[2]; row += rows_) {
      const int64_t rows = std::min(rows_, results_[2] - row);
      const dims<4> all[] = {{block[0], block[1], row, 0},
                             {1, channels, rows, per_row_},
                             {0, 1, per_row_ * width, width}};
      dims<Rank> own[3];
      for (int i = 0; i < 3; ++i) std::copy_n(all[i].data(), Rank, &own[i][0]);
      visit(own[0], view<R, Rank>{{}, memory, own[1], own[2]},
            (block[0] * results_[2] + row) * per_row_, rows * per_row_);
    }
  }

  /// Calls visit(cell's offset, weight) for each point that an output reads.
  template <class Visit>
  STRIDA_INLINE void for_each_term(picked_points<R> picks, int64_t output,
                                   const Visit& visit) const {
    const auto term = [&](int64_t point, R weight) STRIDA_INLINE_LAMBDA {
      if (point >= 0 && point < points_) visit(point * width, weight);
    };
    if (picks.weights == nullptr) return term(picks.indices[output], 1);
    STRIDA_UNROLL
    for (int j = 0; j < 3; ++j) term(picks.indices[3 * output + j], picks.weights[3 * output + j]);
  }

 private:
  int64_t points_;
  dims<Rank> results_;
  int64_t per_row_;
  int64_t rows_;
  tiling<3> blocks_;
  team crew_;
  decltype(crew_.template scratch<R>(0)) cells_;
  decltype(cells_) tiles_;
};

template <class R, int Rank>
void group_points_kernels<R, Rank>::collect(context& ctx, const picked_points<R>& picks,
                                            const source<R, 3>& features,
                                            const sink<R, Rank>& out) {
  using blocks_type = channel_blocks<R, Rank>;
  constexpr int width = blocks_type::width;
  const blocks_type blocks(ctx, features.shape, out.shape);
  blocks.run([&](const dims<3>& block, const view<R, 3>& cells, R* memory) {
    features.fill(block, cells);
    const auto fill = [&](const auto& origin, const auto& tile, int64_t first, int64_t count) {
      const R* const table = cells.data();
      for (int64_t i = 0; i < count; ++i) {
        R sum[width] = {};
        blocks.for_each_term(picks, first + i, [&](int64_t cell, R weight) STRIDA_INLINE_LAMBDA {
          STRIDA_UNROLL
          for (int c = 0; c < width; ++c) sum[c] += weight * table[cell + c];
        });
        std::copy_n(sum, width, memory + i * width);
      }
      out.write(origin, tile);
    };
    blocks.for_each_tile(block, cells.extent(1), memory, fill);
  });
}

template <class R, int Rank>
void group_points_kernels<R, Rank>::spread(context& ctx, const picked_points<R>& picks,
                                           const source<R, Rank>& upstream,
                                           const sink<R, 3>& gradient) {
  using blocks_type = channel_blocks<R, Rank>;
  constexpr int width = blocks_type::width;
  const blocks_type blocks(ctx, gradient.shape, upstream.shape);
  blocks.run([&](const dims<3>& block, const view<R, 3>& cells, R* memory) {
    const auto add = [&](const auto& origin, const auto& tile, int64_t first, int64_t count) {
      upstream.fill(origin, tile);
      R* const table = cells.data();
      for (int64_t i = 0; i < count; ++i) {
        R share[width];
        std::copy_n(memory + i * width, width, share);
        blocks.for_each_term(picks, first + i, [&](int64_t cell, R weight) STRIDA_INLINE_LAMBDA {
          STRIDA_UNROLL
          for (int c = 0; c < width; ++c) table[cell + c] += weight * share[c];
        });
      }
    };
    blocks.for_each_tile(block, cells.extent(1), memory, add);
    gradient.write(block, cells);
  });
}

}  // namespace strida::detail::STRIDA_CPU
