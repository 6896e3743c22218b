#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/regions/roi_align/gather.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context<Gpu>& ctx, const roi_align_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Rois& rois) {
  const auto image = materialize(ctx, input);
  align(ctx, op, image, materialize(ctx, rois), target);
}

template <class Gpu, class Real, class Upstream, class Targets, class Input, class Rois>
void adjoint(context<Gpu>& ctx, const roi_align_op<Real>& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input&, Rois& node) {
  const auto rois = materialize(ctx, node);
  if (ctx.determinism == determinism::exact && bin_weights<Real>::suits(op, shape))
    return gather_bins(ctx, op, shape, rois, d_out, item<0>(targets));
  scatter_samples(ctx, op, shape, rois, d_out, item<0>(targets));
}

}  // namespace strida::detail::gpu
