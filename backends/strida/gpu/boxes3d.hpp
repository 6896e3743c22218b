#pragma once

#include <strida/gpu/kernels/boxes/points_in_boxes.hpp>
#include <strida/gpu/nms.hpp>
#include <strida/gpu/segments.hpp>
#include <strida/ops/boxes/box_pools.hpp>
#include <strida/ops/boxes/boxes3d.hpp>

namespace strida::detail::gpu {

template <class Real, class Gpu, class Points, class Boxes>
point_locator<Real> locator_of(context<Gpu>& ctx, holding_boxes kind, Points& points,
                               Boxes& boxes) {
  return {dense_values<Real>(ctx, points), prepare_holders<Real>(ctx, kind, boxes),
          points.shape()[1], boxes.shape()[1]};
}

template <class Gpu, class Real, int Rank, class Out, class Epilogue, class Points, class Boxes>
void forward(context<Gpu>& ctx, const points_in_boxes_op<Real, Rank>& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points, Boxes& boxes) {
  generic_forward(ctx, locator_of<Real>(ctx, op.kind, points, boxes), target);
}

template <class Gpu, class Real, bool Lists, class Out, class Epilogue, class Points, class Boxes,
          class... Begin>
void forward(context<Gpu>& ctx, const box_cells_op<Real, Lists>& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points, Boxes& boxes,
             Begin&... offsets) {
  const point_locator<Real> given = locator_of<Real>(ctx, op.kind, points, boxes);
  const int32_t* begin = nullptr;
  ((begin = dense_values<int32_t>(ctx, offsets)), ...);
  write_densely(ctx, target, [&](int32_t* out) {
    if (Lists) evaluate(ctx, dense_view<typename Gpu::space>(out, target.out.shape()), to_node(-1));
    ctx.for_each_index(points.shape()[0] * points.shape()[1],
                       list_cells_body<Real>{given, op.cells, begin, out});
  });
}

}  // namespace strida::detail::gpu
