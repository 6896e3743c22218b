#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/boxes/box_iou.hpp>
#include <strida/ops/points/clouds.hpp>
#include <utility>

namespace strida {

/// The options of `points_in_boxes` and `points_in_boxes_mask`.
struct points_in_boxes_options {
  /// A box's z is then its bottom, as in mmcv, and not its centre.
  bool z_at_bottom = false;
};

namespace detail {

/// 3-D boxes, prepared as the footprint, the bottom and the top. Those follow from z in three ways.
struct holding_boxes {
  static constexpr int given_fields = centred_solids::given_fields;
  static constexpr int fields = centred_solids::fields;

  /// A rounded centre was computed from a bottom, which the box must still reach.
  enum class level { centre, bottom, rounded_centre } z_is;

  template <class Real, class Boxes>
  STRIDA_HOST_DEVICE void prepare(const Boxes& boxes, int64_t row, Real (&box)[fields]) const {
    centred_solids{}.prepare(boxes, row, box);
    const Real z = box[7];
    const Real half = box[8];
    const Real last_place = static_cast<Real>(sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52);
    const Real error = z_is == level::rounded_centre ? std::abs(z) * last_place : 0;
    box[7] = z_is == level::bottom ? z : (z - error) - half;
    box[8] = z_is == level::bottom ? z + 2 * half : (z + error) + half;
  }
};

/// (B, P), or for a mask (B, P, T).
template <class Shape>
Shape points_in_boxes_shape(const auto& points, const auto& boxes, bool mask) {
  return make_shape<Shape>(mask ? 3 : 2,
                           [&](int axis) { return axis < 2 ? points[axis] : boxes[1]; });
}

/// With `Rank` 2, out(b, p) is the first box that holds the point, or -1. With 3, out(b, p, t) is
/// whether box t does.
template <class Real, int Rank>
struct points_in_boxes_op : point_search {
  static constexpr const char* name = Rank == 2 ? "points_in_boxes" : "points_in_boxes_mask";

  holding_boxes kind;
};

/// `boxes` as a node, once it is known to have a list for each of `clouds`.
template <class Boxes>
auto boxes_by_cloud(const char* operation, Boxes&& boxes, int64_t clouds) {
  static_assert(rank_of<Boxes> == 3 && floating<value_t<Boxes>>,
                "strida: the boxes must be floating, and (B, T, 7)");
  const auto solids = to_node_of_rank<3>(std::forward<Boxes>(boxes));
  if (solids.shape()[0] != clouds || solids.shape()[2] != 7)
    fail(operation, "boxes", join("shape (", clouds, ", T, 7)"), solids.shape());
  check_shape(operation, "boxes", leading<2>(solids.shape()), highest<int32_t>);
  return solids;
}

template <class T, int Rank, class Points, class Boxes>
auto make_points_in_boxes(Points&& points, Boxes&& boxes, holding_boxes::level z_is) {
  const points_in_boxes_op<real_t<Points, Boxes>, Rank> op{{}, {z_is}};
  const auto cloud = checked_points<3>(op.name, "points", std::forward<Points>(points));
  const auto solids = boxes_by_cloud(op.name, std::forward<Boxes>(boxes), cloud.shape()[0]);
  const auto shape = points_in_boxes_shape<dims<Rank>>(cloud.shape(), solids.shape(), Rank == 3);
  return make_typed_operation<T, int32_t>(op, shape, cloud, solids);
}

inline holding_boxes::level level_of(const points_in_boxes_options& options) {
  return options.z_at_bottom ? holding_boxes::level::bottom : holding_boxes::level::centre;
}

}  // namespace detail

/// Finds the first of `boxes` (B, T, 7) that holds each of `points` (B, P, 3). The result is
/// int32_t (B, P), with -1 where none does. A point on a box's top or bottom is inside it, and one
/// on its side is not.
template <detail::expression Points, detail::expression Boxes>
auto points_in_boxes(Points&& points, Boxes&& boxes, const points_in_boxes_options& options = {}) {
  return detail::make_points_in_boxes<std::int32_t, 2>(
      std::forward<Points>(points), std::forward<Boxes>(boxes), detail::level_of(options));
}

/// Tells whether each of `points` (B, P, 3) lies in each of `boxes` (B, T, 7), by the rule of
/// `points_in_boxes`. The result is bool (B, P, T).
template <detail::expression Points, detail::expression Boxes>
auto points_in_boxes_mask(Points&& points, Boxes&& boxes,
                          const points_in_boxes_options& options = {}) {
  return detail::make_points_in_boxes<bool, 3>(
      std::forward<Points>(points), std::forward<Boxes>(boxes), detail::level_of(options));
}

}  // namespace strida
