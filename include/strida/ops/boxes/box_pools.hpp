#pragma once

// The features of the points in 3-D boxes, through a box map.

#include <cstdint>
#include <strida/ops/boxes/box_map.hpp>
#include <utility>

namespace strida {

/// What a cell makes of its points.
enum class pool_mode {
  max,   ///< the maximum, as `segment_max` takes it
  mean,  ///< the mean
};

/// The options of `roiaware_pool3d`.
struct roiaware_pool3d_options {
  pool_mode mode = pool_mode::max;                          ///< what a cell makes of its points
  std::int64_t max_points = detail::highest<std::int32_t>;  ///< a cell keeps only its first
};

namespace detail {

template <class Shape>
Shape roiaware_pool3d_shape(const auto& features, const auto& begin, const auto& cells) {
  return {(begin[0] - 1) / (cells[0] * cells[1] * cells[2]), cells[0], cells[1], cells[2],
          features[1]};
}

template <class Shape>
Shape roipoint_pool3d_shape(const auto& features, const auto& boxes, const auto& count) {
  return {features[0], boxes, count, features[2] + 3};
}

/// A point lies in several boxes, so each element of its gradient gathers from its cells.
template <class Real>
struct roiaware_gradient_op : operator_base<schedule::generic> {
  using real = Real;
  static constexpr const char* name = "roiaware_pool3d";
  roiaware_pool3d_options options;

  template <class Upstream, class Winners, class List>
  STRIDA_HOST_DEVICE Real forward(const dims<2>& at, const Upstream& upstream,
                                  const Winners& winners, const List& points_begin,
                                  const List& points, const List& cells_begin,
                                  const List& cells) const {
    Real sum = 0;
    for (int32_t slot = cells_begin(at[0]), end = cells_begin(at[0] + 1); slot < end; ++slot) {
      const int32_t cell = cells(slot);
      if (options.mode == pool_mode::max) {
        if (winners(cell, at[1]) == at[0]) sum += upstream(cell, at[1]);
        continue;
      }
      const int32_t first = points_begin(cell);
      const int64_t kept =
          formula::lesser<int64_t>(points_begin(cell + 1) - first, options.max_points);
      if (kept > 0 && at[0] <= points(first + kept - 1))
        sum += upstream(cell, at[1]) / static_cast<Real>(kept);
    }
    return sum;
  }
};

template <class Space, class Real>
struct roiaware_pool3d_op : operator_base<schedule::composite> {
  static constexpr const char* name = roiaware_gradient_op<Real>::name;
  static constexpr bool has_adjoint = true;
  box_links<Space> map;
  roiaware_pool3d_options options;

  template <class Context, class Target, class Features>
  void lower(Context& context, const Target& target, Features& features) const {
    const auto rows = materialize(context, features);
    write_densely(context, target, [&](Real* data) {
      const auto out = plain_destination(dense_view<Space>(data, by_cell(rows)));
      options.mode == pool_mode::max
          ? run_forward(context, segment_extreme_op<Space, false>{{}, name, kept(), false}, out,
                        rows)
          : run_forward(context, segment_sum_op<Space>{{}, name, kept(), true}, out, rows);
    });
  }

  template <class Context, class Upstream, class Targets, class Features>
  void lower_adjoint(Context& context, const dims<5>& shape, const Upstream& upstream,
                     const Targets& targets, Features& features) const {
    const auto d_out = dense_view<Space>(
        dense_values<Real>(context, materialize(context, upstream, shape)), by_cell(features));
    const auto winners =
        temporary<int32_t>(context, options.mode == pool_mode::max ? d_out.shape() : dims<2>{});
    if (winners.size() > 0) {
      const auto rows = materialize(context, features);
      run_forward(context, segment_extreme_op<Space, true>{{}, name, kept(), false},
                  plain_destination(winners), rows);
    }
    auto sums = make_typed_operation<Real, Real>(
        roiaware_gradient_op<Real>{{}, options}, features.shape(), d_out, to_node(winners),
        map.points_of.begin, map.points_of.members, map.cells_of.begin, map.cells_of.members);
    deposit(context, item<0>(targets), flatten(context, sums));
  }

 private:
  capped_lists<Space> kept() const { return {map.points_of, options.max_points}; }
  dims<2> by_cell(const auto& features) const {
    return {map.points_of.count(), features.shape()[1]};
  }
};

/// The first `count` members of each list in turn, in a cycle if there are fewer, or -1.
struct cycled_members_op : operator_base<schedule::generic> {
  using real = int32_t;
  static constexpr const char* name = "roipoint_pool3d";

  template <class List>
  STRIDA_HOST_DEVICE int32_t forward(const dims<2>& at, const List& begin,
                                     const List& members) const {
    const int32_t first = begin(at[0]);
    const int32_t size = begin(at[0] + 1) - first;
    return size > 0 ? members(first + static_cast<int32_t>(at[1]) % size) : -1;
  }
};

template <class Space, class Real>
struct roipoint_pool3d_op : operator_base<schedule::composite> {
  static constexpr const char* name = cycled_members_op::name;
  index_lists<Space> points_of;

  template <class Context, class Target, class Points, class Features>
  void lower(Context& context, const Target& target, Points& points, Features& features) const {
    const dims<4> shape = target.out.shape();
    const auto chosen = make_typed_operation<int32_t, int32_t>(cycled_members_op{},
                                                               dims<2>{points_of.count(), shape[2]},
                                                               points_of.begin, points_of.members);
    const auto list =
        dense_view<Space>(dense_copy<int32_t>(context, chosen), dims<1>{product(chosen.shape())});
    write_densely(context, target, [&](Real* data) {
      const auto out = dense_view<Space>(data, dims<2>{list.size(), shape[3]});
      const auto copy = [&](const auto& node, int64_t first) {
        const dims<3> given = node.shape();
        const auto rows = dense_view<Space>(dense_values<Real>(context, node),
                                            dims<2>{given[0] * given[1], given[2]});
        if (given[2] > 0)
          run_forward(context, take_op<Real>{},
                      plain_destination(out.slice(1, first, first + given[2])), rows, list);
      };
      copy(features, 3);
      copy(points, 0);
    });
  }
};

}  // namespace detail

/// Pools `features` (B * P, C) in each cell of each box, over a map's `links()`. The result is
/// (B * T, X, Y, Z, C), with 0 for an empty cell.
template <detail::expression Features, class Space>
auto roiaware_pool3d(Features&& features, const box_links<Space>& map,
                     const roiaware_pool3d_options& options = {}) {
  static_assert(detail::rank_of<Features> == 2,
                "strida::roiaware_pool3d: the features must be (B * P, C)");
  const detail::roiaware_pool3d_op<Space, detail::real_t<Features>> op{{}, map, options};
  const auto rows = detail::to_node_of_rank<2>(std::forward<Features>(features));
  static_assert(detail::one_of<typename decltype(rows)::space, Space, detail::any_space>,
                "strida: the map lies in another memory space");
  detail::check_choice(op.name, "mode", options.mode, {"max", "mean"});
  if (options.max_points < 1) detail::fail(op.name, "max_points", "at least 1", options.max_points);
  detail::check_lists(op.name, map.points_of);
  detail::check_lists(op.name, map.cells_of);
  detail::check_at_least(op.name, "cells", map.cells, 1);
  detail::check_shape(op.name, "cells", map.cells, detail::max_listed);
  if (map.points_of.count() % detail::product(map.cells) != 0)
    detail::fail(op.name, "cells",
                 detail::join("a grid that divides the ", map.points_of.count(), " lists"),
                 map.cells);
  if (rows.shape()[0] != map.cells_of.count())
    detail::fail(op.name, "features",
                 detail::join("shape (", map.cells_of.count(), ", C), a row for each point"),
                 rows.shape());
  return detail::make_operation<detail::value_t<Features>, detail::real_t<Features>>(
      op,
      detail::roiaware_pool3d_shape<dims<5>>(rows.shape(), map.points_of.begin.shape(), map.cells),
      rows);
}

/// Pools `features` (B * P, C) in each cell of each box of `map`, and gives (B * T, X, Y, Z, C).
template <detail::expression Features, class Space>
auto roiaware_pool3d(Features&& features, const box_map<Space>& map,
                     const roiaware_pool3d_options& options = {}) {
  return roiaware_pool3d(std::forward<Features>(features), map.links(), options);
}

/// Takes the first `count` of `points` (B, P, 3) in each box of `map`, which has one cell a box, in
/// a cycle if there are fewer. The result is (B, T, count, 3 + C): each point, and then its
/// `features` (B, P, C). An empty box gives zeros, which `map.point_counts()` tells. It has no
/// gradient.
template <detail::expression Points, detail::expression Features, class Space>
auto roipoint_pool3d(Points&& points, Features&& features, const box_map<Space>& map,
                     std::int64_t count) {
  static_assert(detail::rank_of<Features> == 3,
                "strida::roipoint_pool3d: the features must be (B, P, C)");
  static_assert(!detail::carries_gradient<detail::node_t<Points>> &&
                    !detail::carries_gradient<detail::node_t<Features>>,
                "strida::roipoint_pool3d: it has no gradient");
  using real = detail::real_t<Points, Features>;
  const detail::roipoint_pool3d_op<Space, real> op{{}, map.links().points_of};
  const auto& made_for = detail::storage_access::storage(map);
  const auto cloud = detail::checked_points<3>(op.name, "points", std::forward<Points>(points));
  const auto rows = detail::to_node_of_rank<3>(std::forward<Features>(features));
  detail::check_same_shape(op.name, "points", detail::leading<2>(cloud.shape()), made_for.points);
  detail::check_same_shape(op.name, "features", detail::leading<2>(rows.shape()), made_for.points);
  if (detail::product(made_for.options.cells) != 1)
    detail::fail(op.name, "map", "one with one cell a box", dims<3>(made_for.options.cells));
  detail::check_listable(op.name, "count", count);
  detail::check_shape(op.name, "features", dims<2>{rows.shape()[2], 2});
  return detail::make_operation<
      detail::promote_t<detail::value_t<Points>, detail::value_t<Features>>, real>(
      op, detail::roipoint_pool3d_shape<dims<4>>(rows.shape(), made_for.boxes[1], count), cloud,
      rows);
}

// An expression borrows its map, so a temporary one would be freed too early.
template <detail::expression Features, class Space>
void roiaware_pool3d(Features&&, box_map<Space>&&, const roiaware_pool3d_options& = {}) = delete;
template <detail::expression Points, detail::expression Features, class Space>
void roipoint_pool3d(Points&&, Features&&, box_map<Space>&&, std::int64_t) = delete;

}  // namespace strida
