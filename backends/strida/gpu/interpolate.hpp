#pragma once

#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/resizing/interpolate/schedule.hpp>
#include <strida/ops/resizing/interpolate.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Out, class Epilogue, class Input>
void forward(context<Gpu>& ctx, const resize_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input) {
  const auto image = flatten(ctx, input);
  if constexpr (std::is_same_v<Epilogue, fused_result<Real, 4>>) {
    if (op.rows.copies() && op.cols.copies()) return evaluate(ctx, target.out, image);
  }
  apply_matrices(ctx, op, forward_matrices(ctx, op),
                 op.rows.ratio <= static_cast<Real>(op.rows.max_taps), image, target);
}

template <class Gpu, class Real, class Upstream, class Targets, class Input>
void adjoint(context<Gpu>& ctx, const resize_op<Real>& op, const dims<4>&, const Upstream& d_out,
             const Targets& targets, Input&) {
  if (op.rows.copies() && op.cols.copies()) return deposit(ctx, item<0>(targets), d_out);
  apply_transposes(ctx, op, d_out, item<0>(targets));
}

}  // namespace strida::detail::gpu
