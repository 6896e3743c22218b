#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/products/conv2d.hpp>
#include <strida/ops/products/conv2d.hpp>

namespace strida::detail::gpu {

template <class T, class Gpu, class Node>
view<const T, 4, typename Gpu::space> with_channels_last(context<Gpu>& ctx, Node& node,
                                                         const dims<4>& shape) {
  return {{}, interleaved<T>(ctx, node, shape), shape, strides_with_inner(shape, 1)};
}

template <class Gpu, bool Transposed, class Real, class Out, class Epilogue, class Input,
          class Weight>
void forward(context<Gpu>& ctx, const conv_op<Transposed>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Weight& weight) {
  using T = operand_t<value_t<Input&>, value_t<Weight&>>;
  const auto pixels = with_channels_last<T>(ctx, input, input.shape());
  op.template apply<Real, false>(ctx, pixels, materialize(ctx, weight), target);
}

template <class Gpu, bool Transposed, class Upstream, class Targets, class Input, class Weight>
void adjoint(context<Gpu>& ctx, const conv_op<Transposed>& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Weight& weight) {
  using T = gradient_operand_t<Upstream, value_t<Input&>, value_t<Weight&>>;
  const auto upstream = with_channels_last<T>(ctx, d_out, shape);
  if constexpr (wanted<decltype(item<0>(targets))>)
    op.template apply<compute_t<T>, true>(ctx, upstream, materialize(ctx, weight),
                                          item<0>(targets));
  if constexpr (wanted<decltype(item<1>(targets))>) {
    op.template give_weight<compute_t<T>>(ctx, with_channels_last<T>(ctx, input, input.shape()),
                                          upstream, item<1>(targets));
  }
}

}  // namespace strida::detail::gpu
