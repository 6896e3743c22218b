#pragma once

#include <strida/gpu/kernels/boxes/points_in_boxes.hpp>
#include <strida/gpu/nms.hpp>
#include <strida/ops/boxes/boxes3d.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, int Rank, class Out, class Epilogue, class Points, class Boxes>
void forward(context<Gpu>& ctx, const points_in_boxes_op<Real, Rank>& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points, Boxes& boxes) {
  const dims<3> shape = boxes.shape();
  const auto rows = dense_view<typename Gpu::space>(dense_values<Real>(ctx, boxes),
                                                    dims<2>{shape[0] * shape[1], shape[2]});
  const auto* const prepared = prepare_boxes<Real>(ctx, op.kind, rows, rows.slice(0, 0, 0));
  generic_forward(
      ctx,
      point_locator<Real>{dense_values<Real>(ctx, points), prepared, points.shape()[1], shape[1]},
      target);
}

}  // namespace strida::detail::gpu
