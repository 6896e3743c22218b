#pragma once

#include <strida/cpu/kernels/boxes/box_map/interface.hpp>
#include <strida/cpu/kernels/boxes/points_in_boxes/interface.hpp>
#include <strida/cpu/nms.hpp>
#include <strida/cpu/segments.hpp>
#include <strida/ops/boxes/box_pools.hpp>
#include <strida/ops/boxes/boxes3d.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, int Rank, class Out, class Epilogue, class Points, class Boxes>
void forward(context& ctx, const points_in_boxes_op<R, Rank>& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points, Boxes& boxes) {
  const R* const xyz = dense_values<R>(ctx, points);
  points_in_boxes_kernels<R, Rank>::locate(ctx, op.kind, xyz, dense_values<R>(ctx, boxes),
                                           boxes.shape()[1], make_sink(ctx, target));
}

template <class R, bool Lists, class Out, class Epilogue, class Points, class Boxes, class... Begin>
void forward(context& ctx, const box_cells_op<R, Lists>& op,
             const destination<int32_t, Out, Epilogue>& target, Points& points, Boxes& boxes,
             Begin&... offsets) {
  const auto clouds = list_clouds<R>(ctx, op.name, points);
  const R* const solids = dense_values<R>(ctx, boxes);
  const int32_t* begin = nullptr;
  ((begin = dense_values<int32_t>(ctx, offsets)), ...);
  write_densely(ctx, target, [&](int32_t* out) {
    if (Lists) std::fill_n(out, target.out.size(), -1);
    box_map_kernels<R>::list_cells(ctx, op.kind, op.cells, clouds, solids, boxes.shape()[1], begin,
                                   out);
  });
}

}  // namespace strida::detail::STRIDA_CPU
