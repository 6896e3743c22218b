#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/boxes/box_iou/interface.hpp>
#include <strida/ops/boxes/box_forms.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Kind, class Out, class Epilogue, class First, class Second>
void forward(context& ctx, const box_iou_op<R, Kind, 2>& op,
             const destination<R, Out, Epilogue>& target, First& first, Second& second) {
  const auto rows = materialize_as<R>(ctx, first, first.shape());
  const auto cols = materialize_as<R>(ctx, second, second.shape());
  box_iou_kernels<R, Kind>::all_pairs(ctx, op.kind, rows, cols, make_sink(ctx, target));
}

template <class R, class Upstream, class Targets, class First, class Second>
void adjoint(context& ctx, const box_iou_op<R, upright_boxes, 2>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, First& first, Second& second) {
  adjoint_by_element(ctx, op, shape, d_out, targets, first, second);
}

}  // namespace strida::detail::STRIDA_CPU
