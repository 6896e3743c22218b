#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/regions/roi_pool/interface.hpp>
#include <strida/cpu/primitives/rois_by_image.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Input, class Rois>
void validate(context& ctx, const roi_pool_op<R>& op, Input& input, Rois& rois) {
  check_roi_images(op.name, materialize(ctx, rois), input.shape()[0]);
}

template <class R, class Out, class Epilogue, class Input, class Rois>
void forward(context& ctx, const roi_pool_op<R>& op, const destination<R, Out, Epilogue>& target,
             Input& input, Rois& rois) {
  roi_pool_kernels<R>::forward(ctx, op, materialize_as<R>(ctx, rois, rois.shape()),
                               materialize_as<R>(ctx, input, input.shape()),
                               make_sink(ctx, target));
}

template <class R, class Upstream, class Targets, class Input, class Rois>
void adjoint(context& ctx, const roi_pool_op<R>& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input& input, Rois& rois) {
  roi_pool_kernels<R>::backward(ctx, op, materialize_as<R>(ctx, rois, rois.shape()),
                                materialize_as<R>(ctx, input, input.shape()),
                                make_source<R>(ctx, d_out, shape),
                                make_sink<R>(ctx, item<0>(targets)));
}

}  // namespace strida::detail::STRIDA_CPU
