#pragma once

#include <strida/gpu/primitives/bad_rois.hpp>
#include <strida/gpu/roi_align.hpp>
#include <strida/ops/regions/deform_roi_pool.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Rois, class Offsets>
void forward(context<Gpu>& ctx, const moved_bins_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Rois& node, Offsets& offsets) {
  const auto rois = checked_rois(ctx, op.name, materialize(ctx, node), op.whole.input[0]);
  forward_by_element(ctx, op, target, rois, offsets);
}

template <class Gpu, class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context<Gpu>& ctx, const roi_derivative_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Rois& rois) {
  forward_by_element(ctx, op, target, input, rois);
}

}  // namespace strida::detail::gpu
