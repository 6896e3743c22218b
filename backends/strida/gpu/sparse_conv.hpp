#pragma once

#include <strida/gpu/kernels/sparse/sparse_conv/products.hpp>
#include <strida/gpu/kernels/sparse/sparse_conv/weight_gradient.hpp>
#include <strida/gpu/sparse_max_pool3d.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Space, class Real, class Out, class Epilogue, class Features,
          class Weight>
void forward(context<Gpu>& ctx, const sparse_conv_op<Space>& op,
             const destination<Real, Out, Epilogue>& target, Features& features, Weight& weight) {
  using T = operand_t<value_t<Features&>, value_t<Weight&>>;
  const auto values = stored_as<T>(ctx, features, features.shape());
  convolve(ctx, op.inputs_of, values, op.by_group(stored_as<T>(ctx, weight, weight.shape())),
           target);
}

template <class Gpu, class Space, class Upstream, class Targets, class Features, class Weight>
void adjoint(context<Gpu>& ctx, const sparse_conv_op<Space>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, Features& features, Weight& weight) {
  using T = gradient_operand_t<Upstream, value_t<Features&>, value_t<Weight&>>;
  const auto upstream = stored_as<T>(ctx, d_out, shape);
  if constexpr (wanted<decltype(item<0>(targets))>) {
    convolve(ctx, op.outputs_of, upstream,
             op.transposed_by_group(stored_as<T>(ctx, weight, weight.shape())), item<0>(targets));
  }
  if constexpr (wanted<decltype(item<1>(targets))>) {
    weight_gradient(ctx, op.inputs_of, op.groups, stored_as<T>(ctx, features, features.shape()),
                    upstream, item<1>(targets));
  }
}

}  // namespace strida::detail::gpu
