#pragma once

#include <strida/cpu/executor.hpp>
#include <strida/cpu/kernels/pooling/max_pool2d/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Out, class Epilogue, class X>
void forward(context& ctx, const max_pool2d_op<R>& op, const destination<R, Out, Epilogue>& target,
             X& x) {
  max_pool2d_kernels<R>::pool(ctx, op.window, make_source<R>(ctx, x), make_sink(ctx, target));
}

template <class R, class Upstream, class Targets, class X>
void adjoint(context& ctx, const max_pool2d_op<R>& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, X& x) {
  max_pool2d_kernels<R>::backward(ctx, op.window, make_source<R>(ctx, x),
                                  make_source<R>(ctx, d_out, shape),
                                  make_sink<R>(ctx, item<0>(targets)));
}

}  // namespace strida::detail::STRIDA_CPU
