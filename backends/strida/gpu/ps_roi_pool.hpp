#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/regions/ps_roi_pool.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context<Gpu>& ctx, const ps_roi_pool_op& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Rois& rois) {
  const auto image = materialize(ctx, input);
  const auto table = tabulate_bins<Real>(ctx, op, materialize(ctx, rois));
  pool_bins(ctx, table, image, target);
}

template <class Gpu, class Upstream, class Targets, class Input, class Rois>
void adjoint(context<Gpu>& ctx, const ps_roi_pool_op& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input&, Rois& rois) {
  const auto table = tabulate_bins<real_t<Input&>>(ctx, op, materialize(ctx, rois));
  pool_bins_backward(ctx, op, table, shape, d_out, item<0>(targets));
}

}  // namespace strida::detail::gpu
