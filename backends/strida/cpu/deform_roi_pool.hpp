#pragma once

#include <strida/cpu/roi_align.hpp>
#include <strida/ops/regions/deform_roi_pool.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Input, class Rois, class Offsets>
void validate(context& ctx, const deform_roi_pool_op<R>& op, Input& input, Rois& rois, Offsets&) {
  validate(ctx, op.moving.whole, input, rois);
}

template <class R, class Out, class Epilogue, class Rois, class Offsets>
void forward(context& ctx, const moved_bins_op<R>& op, const destination<R, Out, Epilogue>& target,
             Rois& rois, Offsets& offsets) {
  check_roi_images(op.name, materialize(ctx, rois), op.whole.input[0]);
  forward_by_element(ctx, op, target, rois, offsets);
}

template <class R, class Out, class Epilogue, class Input, class Rois>
void forward(context& ctx, const roi_derivative_op<R>& op,
             const destination<R, Out, Epilogue>& target, Input& input, Rois& rois) {
  const auto image = grouped(materialize(ctx, input), 1);
  roi_align_kernels<R>::forward(ctx, op.geometry, materialize_as<R>(ctx, rois, rois.shape()),
                                make_source<R>(ctx, image, image.shape()), make_sink(ctx, target),
                                op.axis);
}

}  // namespace strida::detail::STRIDA_CPU
