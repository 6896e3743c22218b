#pragma once

// The generic schedules, after a check of the image indices.

#include <strida/gpu/bad_rois.hpp>
#include <strida/gpu/executor.hpp>
#include <strida/ops/roi_align.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Rois>
struct check_rois_body {
  roi_reporter<Gpu> reporter;
  Rois rois;

  STRIDA_KERNEL void operator()(int64_t roi) const { reporter.check(rois, roi); }
};

template <class Gpu, class Real, class Input, class Rois>
void validate(context<Gpu>& ctx, const roi_align_op<Real>& op, Input&, Rois& node) {
  auto rois = materialize(ctx, node);
  ctx.for_each_index(rois.extent(0),
                     check_rois_body<Gpu, decltype(rois)>{{ctx, op.name, op.input[0]}, rois});
}

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context<Gpu>& ctx, const roi_align_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Rois& node) {
  auto rois = materialize(ctx, node);
  validate(ctx, op, input, rois);
  generic_forward(ctx, op, target, read_elements<Real>(materialize(ctx, input)),
                  read_elements<Real>(rois));
}

}  // namespace strida::detail::gpu
