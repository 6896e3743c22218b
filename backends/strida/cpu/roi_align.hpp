#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/regions/roi_align/interface.hpp>
#include <strida/cpu/primitives/rois_by_image.hpp>

namespace strida::detail::STRIDA_CPU {

template <class T>
view<T, 5> grouped(const view<T, 4>& image, int64_t groups) {
  return split_axis(image, 1, image.extent(1) / groups, groups);
}

template <class R, class Input, class Rois>
void validate(context& ctx, const roi_align_op<R>& op, Input&, Rois& rois) {
  check_roi_images(op.name, materialize(ctx, rois), op.input[0]);
}

template <class R, class Out, class Epilogue, class Input, class Rois>
void forward(context& ctx, const roi_align_op<R>& op, const destination<R, Out, Epilogue>& target,
             Input& input, Rois& rois) {
  const auto boxes = materialize_as<R>(ctx, rois, rois.shape());
  const auto image = grouped(materialize(ctx, input), op.groups());
  roi_align_kernels<R>::forward(ctx, op, boxes, make_source<R>(ctx, image, image.shape()),
                                make_sink(ctx, target));
}

template <class R, class Upstream, class Targets, class Input, class Rois>
void adjoint(context& ctx, const roi_align_op<R>& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input&, Rois& rois) {
  const auto& target = item<0>(targets);
  roi_align_kernels<R>::backward(
      ctx, op, materialize_as<R>(ctx, rois, rois.shape()), make_source<R>(ctx, d_out, shape),
      make_sink<R>(ctx, make_target(grouped(target.out, op.groups()), target.accumulate)));
}

}  // namespace strida::detail::STRIDA_CPU
