#pragma once

#include <concepts>
#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/boxes/rotated_box.hpp>

namespace strida::detail::gpu {

template <class Gpu, std::derived_from<box_coder> Operator, class Real, class Out, class Epilogue,
          class Anchors, class Other>
void forward(context<Gpu>& ctx, const Operator& op, const destination<Real, Out, Epilogue>& target,
             Anchors& anchor_node, Other& other_node) {
  const auto anchors = flatten(ctx, anchor_node);
  code_box_runs(ctx, op, anchors, flatten(ctx, other_node), target);
}

template <class Gpu, template <class> class Operator, class Real, class Upstream, class Targets,
          class Anchors, class Other>
  requires std::derived_from<Operator<Real>, box_coder>
void adjoint(context<Gpu>& ctx, const Operator<Real>& op, const dims<3>& shape,
             const Upstream& d_out, const Targets& targets, Anchors& anchor_node,
             Other& other_node) {
  const auto anchors = flatten(ctx, anchor_node);
  code_box_runs_backward(ctx, op, shape, anchors, flatten(ctx, other_node), d_out, item<0>(targets),
                         item<1>(targets));
}

}  // namespace strida::detail::gpu
