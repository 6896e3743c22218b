#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/products/conv2d/interface.hpp>
#include <strida/ops/products/conv2d.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Input, class Filters, class Target>
void convolve(context& ctx, const conv_window& window, const Input& input, const Filters& filters,
              const Target& target) {
  conv_kernels<R>::convolve(ctx, window, make_source<R>(ctx, input), make_source<R>(ctx, filters),
                            make_sink<R>(ctx, target));
}

template <class R, class Input, class Upstream, class Target>
void correlate(context& ctx, const conv_window& window, const Input& input,
               const Upstream& upstream, const Target& target) {
  conv_gradient_kernels<R>::correlate(ctx, window, make_source<R>(ctx, input),
                                      make_source<R>(ctx, upstream), make_sink<R>(ctx, target));
}

template <bool Transposed, class R, class Out, class Epilogue, class Input, class Weight>
void forward(context& ctx, const conv_op<Transposed>& op,
             const destination<R, Out, Epilogue>& target, Input& input, Weight& weight) {
  op.template apply<R, false>(ctx, input, weight, target);
}

template <bool Transposed, class Upstream, class Targets, class Input, class Weight>
void adjoint(context& ctx, const conv_op<Transposed>& op, const dims<4>&, const Upstream& d_out,
             const Targets& targets, Input& input, Weight& weight) {
  using R = real_t<Input&, Weight&>;
  if constexpr (wanted<decltype(item<0>(targets))>)
    op.template apply<R, true>(ctx, d_out, weight, item<0>(targets));
  if constexpr (wanted<decltype(item<1>(targets))>)
    op.template give_weight<R>(ctx, input, d_out, item<1>(targets));
}

}  // namespace strida::detail::STRIDA_CPU
