#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/products/deform_conv/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Out, class Epilogue, class... Args>
void forward(context& ctx, const deform_conv_op& op, const destination<R, Out, Epilogue>& target,
             Args&... args) {
  deform_conv_kernels<R>::forward(ctx, {op, make_source<R>(ctx, args)...}, make_sink(ctx, target));
}

template <class Upstream, class Targets, class... Args>
void adjoint(context& ctx, const deform_conv_op& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Args&... args) {
  using R = real_t<Args&...>;
  targets.apply([&](const auto&... target) {
    deform_conv_kernels<R>::backward(ctx, {op, make_source<R>(ctx, args)...},
                                     make_source<R>(ctx, d_out, shape),
                                     {if_wanted(make_sink<R>(ctx, target))...});
  });
}

}  // namespace strida::detail::STRIDA_CPU
