#pragma once

#include <strida/cpu/kernels/sparse/sparse_conv/interface.hpp>
#include <strida/cpu/sparse_max_pool3d.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Out, class Epilogue, class Features, class Weight>
void forward(context& ctx, const sparse_conv_op<host_space>& op,
             const destination<R, Out, Epilogue>& target, Features& features, Weight& weight) {
  const auto filter = op.by_group(materialize(ctx, weight));
  sparse_conv_kernels<R>::convolve(ctx, op.inputs_of, make_source<R>(ctx, features),
                                   make_source<R>(ctx, filter), op.packed, make_sink(ctx, target));
}

template <class Upstream, class Targets, class Features, class Weight>
void adjoint(context& ctx, const sparse_conv_op<host_space>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Features& features, Weight& weight) {
  using R = real_t<Features&, Weight&>;
  const auto upstream = make_source<R>(ctx, d_out, shape);
  if constexpr (wanted<decltype(item<0>(targets))>) {
    const auto transposed = op.transposed_by_group(materialize(ctx, weight));
    sparse_conv_kernels<R>::convolve(ctx, op.outputs_of, upstream, make_source<R>(ctx, transposed),
                                     false, make_sink<R>(ctx, item<0>(targets)));
  }
  if constexpr (wanted<decltype(item<1>(targets))>) {
    sparse_conv_kernels<R>::weight_gradient(ctx, op.inputs_of, op.groups,
                                            make_source<R>(ctx, features), upstream,
                                            make_sink<R>(ctx, item<1>(targets)));
  }
}

}  // namespace strida::detail::STRIDA_CPU
