#pragma once

#include <cstdint>
#include <strida/expr/views.hpp>
#include <strida/ops/groups/row_keys.hpp>
#include <strida/ops/points/clouds.hpp>
#include <utility>

namespace strida {

/// The options of `voxel_query`.
struct voxel_query_options {
  detail::axis_sizes<3> range;           ///< the voxels to either side, along z, y and x
  detail::required<double> radius;       ///< only points at most this far away are found
  detail::required<std::int64_t> count;  ///< of the places for each query
};

namespace detail {

template <class Shape>
Shape voxel_query_shape(const auto& queries, const auto& count) {
  return {queries[0], count};
}

/// Its arguments are the points, the queries, their cells, those cells' batches, and the table.
template <class Real>
struct voxel_query_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "voxel_query";
  dims<3> range;
  Real reach;  // squared
  int64_t count;
};

/// Fills one query's line.
template <class Real, class Table>
struct voxel_walk {
  voxel_query_op<Real> op;
  const Real* points;
  int64_t rows;
  const Real* queries;
  const int64_t* cells;
  Table table;
  int32_t* out;

  STRIDA_HOST_DEVICE void operator()(int64_t query) const {
    int32_t* const line = out + query * op.count;
    const int64_t found = walk(queries + 3 * query, cells + 4 * query, line);
    for (int64_t i = found; i < op.count; ++i) line[i] = found > 0 ? line[0] : -1;
  }

 private:
  /// A row that names no point comes first, for the check of the result to refuse.
  STRIDA_HOST_DEVICE int64_t walk(const Real* centre, const int64_t* cell, int32_t* line) const {
    if (cell[0] < 0 || cell[0] >= table.extent(0)) return 0;
    int64_t low[3];
    int64_t end[3];
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t beyond = table.extent(axis + 1) + op.range[axis];
      const int64_t middle = formula::lesser(formula::greater(cell[axis + 1], -beyond - 1), beyond);
      low[axis] = formula::greater<int64_t>(middle - op.range[axis], 0);
      end[axis] = formula::lesser(middle + op.range[axis] + 1, table.extent(axis + 1));
    }
    int64_t found = 0;
    for (int64_t z = low[0]; z < end[0]; ++z) {
      for (int64_t y = low[1]; y < end[1]; ++y) {
        for (int64_t x = low[2]; x < end[2]; ++x) {
          const int64_t row = table(cell[0], z, y, x);
          if (row < 0) continue;
          if (row >= rows) return line[0] = convert<int32_t>(row), 1;
          const Real* const point = points + 3 * row;
          const Real distance = formula::squared_length(point[0] - centre[0], point[1] - centre[1],
                                                        point[2] - centre[2]);
          if (!is_finite(distance) || distance > op.reach) continue;
          line[found++] = static_cast<int32_t>(row);
          if (found == op.count) return found;
        }
      }
    }
    return found;
  }
};

/// Calls run(queries, walk), which must call walk(query) for each.
template <class Context, class Real, class Target, class Run, class Points, class Queries,
          class Cells, class Batches, class Table>
void walk_voxels(Context& context, const voxel_query_op<Real>& op, const Target& target,
                 const Run& run, Points& points, Queries& queries, Cells& cells, Batches& batches,
                 Table& table) {
  static_cast<void>(flatten(context, batches));  // It is only checked.
  const auto rows = materialize(context, table);
  voxel_walk<Real, decltype(rows)> walk{op,
                                        dense_values<Real>(context, points),
                                        points.shape()[0],
                                        dense_values<Real>(context, queries),
                                        dense_values<int64_t>(context, cells),
                                        rows,
                                        nullptr};
  write_densely(context, target, [&](int32_t* out) {
    walk.out = out;
    run(queries.shape()[0], walk);
  });
}

}  // namespace detail

/// Finds points near each of `queries` (M, 3) through a dense `table` (B, Z, Y, X), which holds
/// each voxel's row of `points` (N, 3), or a negative number. It walks the voxels in range of the
/// query's own, `cells` (M, 4) of (b, z, y, x), in that order, and keeps the first within the
/// radius. The result is int32_t (M, count). Spare places repeat the first, or are -1 if there is
/// none.
template <detail::expression Points, detail::expression Queries, detail::expression Cells,
          detail::expression Table>
auto voxel_query(Points&& points, Queries&& queries, Cells&& cells, Table&& table,
                 const voxel_query_options& options) {
  static_assert(detail::rank_of<Cells> == 2 && detail::holds_indices<Cells> &&
                    detail::rank_of<Table> == 4 && detail::holds_indices<Table>,
                "strida::voxel_query: the cells (M, 4) and the table (B, Z, Y, X) must be int32_t "
                "or int64_t");
  using real = detail::real_t<Points, Queries>;
  const double radius = options.radius;
  const auto reach = static_cast<real>(radius);
  const detail::voxel_query_op<real> op{
      {}, options.range, detail::formula::exact_product(reach, reach), options.count};
  const auto all = detail::checked_points<2>(op.name, "points", std::forward<Points>(points));
  const auto asked = detail::checked_points<2>(op.name, "queries", std::forward<Queries>(queries));
  const auto own = detail::to_node_of_rank<2>(std::forward<Cells>(cells));
  const auto rows = detail::to_node_of_rank<4>(std::forward<Table>(table));
  detail::check_same_shape(op.name, "cells", own.shape(), dims<2>{asked.shape()[0], 4});
  for (int axis = 0; axis < 3; ++axis) {
    if (options.range.given == 2 || op.range[axis] < 0 ||
        op.range[axis] > detail::highest<std::int32_t>)
      detail::fail(op.name, "range", "one number or three, from 0 to 2^31 - 1", op.range);
  }
  if (detail::is_nan(radius) || radius < 0) detail::fail(op.name, "radius", "at least 0", radius);
  if (op.count < 0) detail::fail(op.name, "count", "at least 0", op.count);
  const auto batches = detail::checked_indices(slice(own, 1, 0, 1),
                                               {op.name, "the cells' batches", rows.shape()[0]});
  const auto found = detail::make_typed_operation<std::int32_t, std::int32_t>(
      op, detail::voxel_query_shape<dims<2>>(asked.shape(), op.count), all, asked, own, batches,
      rows);
  return detail::checked_indices(found,
                                 {op.name, "the table's rows for the queries", all.shape()[0], -1});
}

}  // namespace strida
