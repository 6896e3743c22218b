#pragma once

#include <strida/cpu/kernels/boxes/points_in_boxes/interface.hpp>
#include <strida/cpu/nms.hpp>
#include <strida/ops/boxes/boxes3d.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, int Rank, class Out, class Epilogue, class Points, class Boxes>
void forward(context& ctx, const points_in_boxes_op<R, Rank>& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points, Boxes& boxes) {
  const R* const xyz = dense_values<R>(ctx, points);
  points_in_boxes_kernels<R, Rank>::locate(ctx, op.kind, xyz, dense_values<R>(ctx, boxes),
                                           boxes.shape()[1], make_sink(ctx, target));
}

}  // namespace strida::detail::STRIDA_CPU
