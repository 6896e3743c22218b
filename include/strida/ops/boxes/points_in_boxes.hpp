#pragma once

#include <strida/ops/boxes/box_iou.hpp>
#include <strida/ops/points/clouds.hpp>
#include <utility>

namespace strida {
namespace detail {

/// With `Rank` 2, out(b, p) is the first box that holds the point, or -1. With 3, out(b, p, t) is
/// whether box t does.
template <class Real, int Rank>
struct points_in_boxes_op : point_search {
  static constexpr const char* name = Rank == 2 ? "points_in_boxes" : "points_in_boxes_mask";
};

template <class T, int Rank, class Points, class Boxes>
auto make_points_in_boxes(Points&& points, Boxes&& boxes) {
  static_assert(rank_of<Boxes> == 3 && floating<value_t<Boxes>>,
                "strida: the boxes must be floating, and (B, T, 7)");
  const points_in_boxes_op<real_t<Points, Boxes>, Rank> op{};
  const auto cloud = checked_points<3>(op.name, "points", std::forward<Points>(points));
  const auto solids = to_node_of_rank<3>(std::forward<Boxes>(boxes));
  if (solids.shape()[0] != cloud.shape()[0] || solids.shape()[2] != 7)
    fail(op.name, "boxes", join("shape (", cloud.shape()[0], ", T, 7)"), solids.shape());
  check_shape(op.name, "boxes", leading<2>(solids.shape()), highest<int32_t>);
  const dims<3> pairs{cloud.shape()[0], cloud.shape()[1], solids.shape()[1]};
  return make_typed_operation<T, int32_t>(op, leading<Rank>(pairs), cloud, solids);
}

}  // namespace detail

/// (B, P), int32_t: the first of `boxes` (B, T, 7) that holds each of `points` (B, P, 3), or -1. A
/// point on a box's top or bottom is inside it, and one on its side is not.
template <detail::expression Points, detail::expression Boxes>
auto points_in_boxes(Points&& points, Boxes&& boxes) {
  return detail::make_points_in_boxes<std::int32_t, 2>(std::forward<Points>(points),
                                                       std::forward<Boxes>(boxes));
}

/// (B, P, T), bool: whether each box holds each point.
template <detail::expression Points, detail::expression Boxes>
auto points_in_boxes_mask(Points&& points, Boxes&& boxes) {
  return detail::make_points_in_boxes<bool, 3>(std::forward<Points>(points),
                                               std::forward<Boxes>(boxes));
}

}  // namespace strida
