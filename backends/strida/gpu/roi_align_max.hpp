#pragma once

// The generic schedules, after a launch that reports any bad image index.

#include <strida/gpu/executor.hpp>
#include <strida/gpu/primitives/bad_rois.hpp>
#include <strida/ops/regions/roi_align_max.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Rois>
struct check_rois_body {
  roi_reporter<Gpu> reporter;
  Rois rois;

  STRIDA_KERNEL void operator()(int64_t roi) const { reporter.check(rois, roi); }
};

template <class Gpu, class Real, class Node>
auto checked_rois(context<Gpu>& ctx, const roi_align_max_op<Real>& op, Node& node) {
  auto rois = materialize(ctx, node);
  ctx.for_each_index(rois.extent(0), check_rois_body<Gpu, decltype(rois)>{
                                         {ctx, op.name, op.geometry.input[0]}, rois});
  return rois;
}

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context<Gpu>& ctx, const roi_align_max_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Rois& node) {
  const auto rois = checked_rois(ctx, op, node);
  forward_by_element(ctx, op, target, input, rois);
}

template <class Gpu, class Real, class Upstream, class Targets, class Input, class Rois>
void adjoint(context<Gpu>& ctx, const roi_align_max_op<Real>& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Rois& node) {
  const auto rois = checked_rois(ctx, op, node);
  adjoint_by_element(ctx, op, shape, d_out, targets, input, rois);
}

}  // namespace strida::detail::gpu
