#pragma once

// Sums cameras' features into the cells of a bird's-eye grid.

#include <strida/core/checks.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/groups/segment_reductions.hpp>
#include <utility>

namespace strida {

/// The options of `bev_pool_v2`.
struct bev_pool_v2_options {
  /// `ranks_bev` never falls, which spares a GPU a sort. One that does is an error.
  bool sorted = false;
};

namespace detail {

struct bev_cells_op : operator_base<schedule::generic> {
  using real = int32_t;
  static constexpr const char* name = "bev_cells";
  static constexpr bool fuses(int) { return true; }

  dims<4> grid;

  template <class Coordinates>
  STRIDA_HOST_DEVICE int32_t forward(const dims<1>& at, const Coordinates& coordinates) const {
    const dims<4> cell{coordinates(at[0], 3), coordinates(at[0], 2), coordinates(at[0], 0),
                       coordinates(at[0], 1)};
    int64_t number = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < 4; ++axis) {
      if (cell[axis] < 0 || cell[axis] >= grid[axis]) return -1;
      number = number * grid[axis] + cell[axis];
    }
    return static_cast<int32_t>(number);
  }
};

/// out(cell, c) = the sum of depth[ranks_depth(p)] * features(ranks_feat(p), c), over the entries p
/// whose ranks_bev(p) is that cell. Its arguments are those five, in that order.
struct bev_pool_v2_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "bev_pool_v2";
  static constexpr bool gradient_reads(std::size_t by, std::size_t argument) {
    return by != argument;
  }

  int64_t depths;
  int64_t pixels;
  int64_t cells;
  int64_t channels;
  bool sorted;

  struct entries {
    row_keys depth;
    row_keys pixel;
    row_keys cell;
  };

  template <class Context, class Ranks>
  entries keys_of(Context& context, Ranks& depth, Ranks& pixel, Ranks& cell) const {
    return {{{name, "ranks_depth", depths}, materialize(context, depth)},
            {{name, "ranks_feat", pixels}, materialize(context, pixel)},
            {{name, "ranks_bev", cells}, materialize(context, cell), false, sorted}};
  }
};

/// (B, C, D, H, W), on `grid` (B, D, H, W).
template <class Shape>
Shape bev_pool_shape(const auto& channels, const auto& grid) {
  return {grid[0], channels, grid[1], grid[2], grid[3]};
}

}  // namespace detail

/// Numbers the cells of `grid` (B, D, H, W) that `coordinates` (N, 4) name as (h, w, d, b). The
/// result is (N) of int32_t, in row-major order, with -1 for a cell outside.
template <detail::expression Coordinates>
auto bev_cells(Coordinates&& coordinates, const dims<4>& grid) {
  static_assert(detail::rank_of<Coordinates> == 2 && detail::holds_indices<Coordinates>,
                "strida::bev_cells: the coordinates must be (N, 4) of int32_t or int64_t");
  const detail::bev_cells_op op{{}, grid};
  const auto node = detail::to_node_of_rank<2>(std::forward<Coordinates>(coordinates));
  if (node.shape()[1] != 4) detail::fail(op.name, "coordinates", "shape (N, 4)", node.shape());
  detail::check_shape(op.name, "grid", grid, detail::max_listed);
  return detail::make_typed_operation<std::int32_t, std::int32_t>(op, dims<1>{node.shape()[0]},
                                                                  node);
}

/// Adds up `features` (N, C) by their `cells`, which are `segments` or `index_lists` with a group
/// for each cell of `grid` (B, D, H, W). The result is (B, C, D, H, W).
template <detail::expression Features, class Groups>
auto bev_pool(Features&& features, Groups&& cells, const dims<4>& grid) {
  constexpr const char* name = "bev_pool";
  const auto lists = detail::borrowed_lists(std::forward<Groups>(cells));
  const auto node =
      detail::listed_values(name, "features", std::forward<Features>(features), lists);
  detail::check_shape(name, "shape", grid);
  if (detail::product(grid) != lists.count())
    detail::fail(name, "shape",
                 detail::join("one of ", lists.count(), " cells, one for each group"), grid);
  using op = detail::segment_sum_op<typename decltype(lists.begin)::space>;
  return detail::make_typed_operation<detail::value_t<Features>, detail::folded_t<Features>>(
      op{{}, name, lists, false}, detail::bev_pool_shape<dims<5>>(node.shape()[1], grid), node);
}

/// Pools weighted features on `grid` (B, D, H, W), and gives (B, C, D, H, W). Entry p adds element
/// ranks_depth(p) of `depth`, times row ranks_feat(p) of `features` (..., C), to cell ranks_bev(p).
/// All three count in row-major order.
template <detail::expression Depth, detail::expression Features, detail::array RanksDepth,
          detail::array RanksFeat, detail::array RanksBev>
auto bev_pool_v2(Depth&& depth, Features&& features, RanksDepth&& ranks_depth,
                 RanksFeat&& ranks_feat, RanksBev&& ranks_bev, const dims<4>& grid,
                 const bev_pool_v2_options& options = {}) {
  constexpr const char* name = detail::bev_pool_v2_op::name;
  constexpr int rank = detail::rank_of<Features>;
  static_assert(detail::rank_of<Depth> > 0 && rank > 1,
                "strida::bev_pool_v2: the features must be (..., C), and the depth have an axis");
  static_assert(
      detail::floating<detail::value_t<Depth>> && detail::floating<detail::value_t<Features>>,
      "strida::bev_pool_v2: the depth and the features must be floating");
  const auto weights = detail::to_node(std::forward<Depth>(depth));
  const auto rows = detail::to_node(std::forward<Features>(features));
  const auto of_depth = detail::index_node(std::forward<RanksDepth>(ranks_depth));
  const auto of_pixel = detail::index_node(std::forward<RanksFeat>(ranks_feat));
  const auto of_cell = detail::index_node(std::forward<RanksBev>(ranks_bev));
  static_assert(std::same_as<decltype(of_depth), decltype(of_pixel)> &&
                    std::same_as<decltype(of_depth), decltype(of_cell)>,
                "strida::bev_pool_v2: the three lists of ranks must have one type");
  detail::check_same_shape(name, "ranks_feat", of_pixel.shape(), of_depth.shape());
  detail::check_same_shape(name, "ranks_bev", of_cell.shape(), of_depth.shape());
  detail::check_shape(name, "grid", grid, detail::max_listed);
  const detail::bev_pool_v2_op op{{},
                                  detail::product(weights.shape()),
                                  detail::product(detail::leading<rank - 1>(rows.shape())),
                                  detail::product(grid),
                                  rows.shape()[rank - 1],
                                  options.sorted};
  detail::check_listable(name, "the number of entries", of_depth.size());
  detail::check_listable(name, "the size of depth", op.depths);
  detail::check_listable(name, "the rows of features", op.pixels);
  if (of_depth.size() > 0 && std::min({op.depths, op.pixels, op.cells}) == 0)
    detail::fail(name, "ranks_bev", "no entries if the depth, the features or the grid is empty",
                 of_depth.size());
  return detail::make_typed_operation<detail::value_t<Features>, detail::real_t<Depth, Features>>(
      op, detail::bev_pool_shape<dims<5>>(op.channels, grid), weights, rows, of_depth, of_pixel,
      of_cell);
}

}  // namespace strida
