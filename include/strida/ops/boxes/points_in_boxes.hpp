#pragma once

#include <strida/ops/boxes/box_iou.hpp>
#include <strida/ops/points/clouds.hpp>
#include <utility>

namespace strida {

struct points_in_boxes_options {
  /// A box's z is then its bottom, as in mmcv, and not its centre.
  bool z_at_bottom = false;
};

namespace detail {

/// Solid boxes, whose bottom and top follow from z in one of three ways.
struct holding_boxes : solid_boxes {
  /// A rounded centre was computed from a bottom, which the box must still reach.
  enum class level { centre, bottom, rounded_centre } z_is;

  template <class Real, class Boxes>
  STRIDA_HOST_DEVICE void prepare(const Boxes& boxes, int64_t row, Real (&box)[fields]) const {
    solid_boxes::prepare(boxes, row, box);
    if (z_is == level::centre) return;
    const Real z = boxes(row, 2);
    const Real height = formula::greater(Real(boxes(row, 5)), Real{});
    const Real error = std::abs(z) * static_cast<Real>(sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52);
    box[7] = z_is == level::bottom ? z : (z - error) - height / 2;
    box[8] = z_is == level::bottom ? z + height : (z + error) + height / 2;
  }
};

/// With `Rank` 2, out(b, p) is the first box that holds the point, or -1. With 3, out(b, p, t) is
/// whether box t does.
template <class Real, int Rank>
struct points_in_boxes_op : point_search {
  static constexpr const char* name = Rank == 2 ? "points_in_boxes" : "points_in_boxes_mask";

  holding_boxes kind;
};

template <class T, int Rank, class Points, class Boxes>
auto make_points_in_boxes(Points&& points, Boxes&& boxes, holding_boxes::level z_is) {
  static_assert(rank_of<Boxes> == 3 && floating<value_t<Boxes>>,
                "strida: the boxes must be floating, and (B, T, 7)");
  const points_in_boxes_op<real_t<Points, Boxes>, Rank> op{{}, {{}, z_is}};
  const auto cloud = checked_points<3>(op.name, "points", std::forward<Points>(points));
  const auto solids = to_node_of_rank<3>(std::forward<Boxes>(boxes));
  if (solids.shape()[0] != cloud.shape()[0] || solids.shape()[2] != 7)
    fail(op.name, "boxes", join("shape (", cloud.shape()[0], ", T, 7)"), solids.shape());
  check_shape(op.name, "boxes", leading<2>(solids.shape()), highest<int32_t>);
  const dims<3> pairs{cloud.shape()[0], cloud.shape()[1], solids.shape()[1]};
  return make_typed_operation<T, int32_t>(op, leading<Rank>(pairs), cloud, solids);
}

inline holding_boxes::level level_of(const points_in_boxes_options& options) {
  return options.z_at_bottom ? holding_boxes::level::bottom : holding_boxes::level::centre;
}

}  // namespace detail

/// (B, P), int32_t: the first of `boxes` (B, T, 7) that holds each of `points` (B, P, 3), or -1. A
/// point on a box's top or bottom is inside it, and one on its side is not.
template <detail::expression Points, detail::expression Boxes>
auto points_in_boxes(Points&& points, Boxes&& boxes, const points_in_boxes_options& options = {}) {
  return detail::make_points_in_boxes<std::int32_t, 2>(
      std::forward<Points>(points), std::forward<Boxes>(boxes), detail::level_of(options));
}

/// (B, P, T), bool: whether each box holds each point.
template <detail::expression Points, detail::expression Boxes>
auto points_in_boxes_mask(Points&& points, Boxes&& boxes,
                          const points_in_boxes_options& options = {}) {
  return detail::make_points_in_boxes<bool, 3>(
      std::forward<Points>(points), std::forward<Boxes>(boxes), detail::level_of(options));
}

}  // namespace strida
