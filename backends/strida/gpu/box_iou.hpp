#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/boxes/box_iou.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Kind, class Out, class Epilogue, class First, class Second>
void forward(context<Gpu>& ctx, const box_iou_op<Real, Kind, 2>& op,
             const destination<Real, Out, Epilogue>& target, First& first, Second& second) {
  const auto rows = read_elements<Real>(materialize(ctx, first));
  const auto cols = read_elements<Real>(materialize(ctx, second));
  overlap_all_pairs(ctx, op, rows, cols, target);
}

template <class Gpu, class Real, class Upstream, class Targets, class First, class Second>
void adjoint(context<Gpu>& ctx, const box_iou_op<Real, upright_boxes, 2>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, First& first, Second& second) {
  const auto rows = read_elements<Real>(materialize(ctx, first));
  const auto cols = read_elements<Real>(materialize(ctx, second));
  gradient_of_list<0>(ctx, op, shape, d_out, rows, cols, item<0>(targets));
  gradient_of_list<1>(ctx, op, shape, d_out, rows, cols, item<1>(targets));
}

}  // namespace strida::detail::gpu
