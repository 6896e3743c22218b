#pragma once

// The generic schedules, after a launch that reports any bad image index.

#include <strida/gpu/executor.hpp>
#include <strida/gpu/primitives/bad_rois.hpp>
#include <strida/ops/regions/roi_pool.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context<Gpu>& ctx, const roi_pool_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Rois& node) {
  const auto rois = checked_rois(ctx, op.name, materialize(ctx, node), op.input[0]);
  forward_by_element(ctx, op, target, input, rois);
}

template <class Gpu, class Real, class Upstream, class Targets, class Input, class Rois>
void adjoint(context<Gpu>& ctx, const roi_pool_op<Real>& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Rois& node) {
  const auto rois = checked_rois(ctx, op.name, materialize(ctx, node), op.input[0]);
  adjoint_by_element(ctx, op, shape, d_out, targets, input, rois);
}

}  // namespace strida::detail::gpu
