#pragma once

// The boxes are prepared once. A thread then takes a point, or one pair.

#include <strida/gpu/nms.hpp>
#include <strida/ops/boxes/boxes3d.hpp>
#include <strida/ops/boxes/points_in_boxes.hpp>

namespace strida::detail::gpu {

template <class Real>
struct point_locator {
  using real = int32_t;

  const Real* points;
  const prepared_box<Real, holding_boxes>* boxes;
  int64_t points_in_cloud;
  int64_t count;

  STRIDA_KERNEL int32_t forward(const dims<3>& at) const {
    const Real* const point = points + 3 * (at[0] * points_in_cloud + at[1]);
    const prepared_box<Real, holding_boxes> box = boxes[at[0] * count + at[2]];
    return formula::contains(box.fields, point[0], point[1], point[2]);
  }

  STRIDA_KERNEL int32_t forward(const dims<2>& at) const {
    for (int32_t box = 0; box < count; ++box) {
      if (forward(dims<3>{at[0], at[1], box}) != 0) return box;
    }
    return -1;
  }
};

template <class Gpu, class Real, int Rank, class Out, class Epilogue, class Points, class Boxes>
void forward(context<Gpu>& ctx, const points_in_boxes_op<Real, Rank>& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points, Boxes& boxes) {
  const dims<3> shape = boxes.shape();
  auto rows = dense_view<typename Gpu::space>(dense_values<Real>(ctx, boxes),
                                              dims<2>{shape[0] * shape[1], shape[2]});
  auto* const prepared =
      ctx.memory.template take<prepared_box<Real, holding_boxes>>(rows.extent(0));
  ctx.for_each_index(rows.extent(0),
                     prepare_boxes_body<Real, holding_boxes, decltype(rows), decltype(rows)>{
                         op.kind, rows, rows, prepared});
  generic_forward(
      ctx,
      point_locator<Real>{dense_values<Real>(ctx, points), prepared, points.shape()[1], shape[1]},
      target);
}

}  // namespace strida::detail::gpu
