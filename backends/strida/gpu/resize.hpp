#pragma once

#include <strida/gpu/resample.hpp>
#include <strida/ops/resize.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Input>
void forward(context<Gpu>& ctx, const resize_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input) {
  const auto image = flatten(ctx, input);
  if constexpr (std::is_same_v<Epilogue, fused_result<Real, 4>>) {
    if (op.rows.copies() && op.cols.copies()) return evaluate(ctx, target.out, image);
  }
  resample<Real, false>(ctx, op.rows, op.cols, image, target);
}

template <class Gpu, class Real, class Upstream, class Targets, class Input>
void adjoint(context<Gpu>& ctx, const resize_op<Real>& op, const dims<4>&, const Upstream& d_out,
             const Targets& targets, Input&) {
  if (op.rows.copies() && op.cols.copies()) return deposit(ctx, item<0>(targets), d_out);
  resample<Real, true>(ctx, op.rows, op.cols, d_out, item<0>(targets));
}

}  // namespace strida::detail::gpu
