#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/regions/ps_roi_pool/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Rois>
roi_table table_of(context& ctx, const ps_roi_pool_op& op, Rois& node) {
  using R = real_t<Rois&>;
  const auto rois = materialize_as<R>(ctx, node, node.shape());
  if constexpr (Rois::rank == 3) {
    return roi_table_kernels<R>::tabulate(ctx, op, rois);
  } else {
    return roi_table_kernels<R>::tabulate(ctx, op,
                                          {{},
                                           rois.data(),
                                           {1, rois.extent(1), rois.extent(0)},
                                           {0, rois.stride(1), rois.stride(0)}});
  }
}

template <class Input, class Rois>
void validate(context& ctx, const ps_roi_pool_op& op, Input&, Rois& rois) {
  check_roi_images(op.name, materialize(ctx, rois), op.input[0]);
}

template <class R, class Out, class Epilogue, class Input, class Rois>
void forward(context& ctx, const ps_roi_pool_op& op, const destination<R, Out, Epilogue>& target,
             Input& input, Rois& rois) {
  const auto image = materialize_for<R>(ctx, input, input.shape());
  ps_roi_pool_kernels<typename decltype(image)::value_type>::forward(ctx, table_of(ctx, op, rois),
                                                                     image, make_sink(ctx, target));
}

template <class Upstream, class Targets, class Input, class Rois>
void adjoint(context& ctx, const ps_roi_pool_op& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input&, Rois& rois) {
  using R = real_t<Input&>;
  const auto upstream = materialize_for<R>(ctx, d_out, shape);
  ps_roi_pool_kernels<typename decltype(upstream)::value_type>::backward(
      ctx, table_of(ctx, op, rois), upstream, make_sink<R>(ctx, item<0>(targets)));
}

}  // namespace strida::detail::STRIDA_CPU
