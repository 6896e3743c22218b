#pragma once

// The generic schedules: a window to a thread.

#include <strida/gpu/executor.hpp>
#include <strida/ops/pooling/max_pool2d.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class X>
void forward(context<Gpu>& ctx, const max_pool2d_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, X& x) {
  forward_by_element(ctx, op, target, x);
}

template <class Gpu, class Real, class Upstream, class Targets, class X>
void adjoint(context<Gpu>& ctx, const max_pool2d_op<Real>& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, X& x) {
  adjoint_by_element(ctx, op, shape, d_out, targets, x);
}

}  // namespace strida::detail::gpu
