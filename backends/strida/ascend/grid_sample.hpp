#pragma once

#include <strida/ascend/executor.hpp>
#include <strida/cpu/grid_sample.hpp>
#include <string>

namespace strida::detail::ascend {

/// Why CANN cannot run a pass, or nothing.
template <class Real>
std::string obstacle_to(const context& ctx, const grid_sample_op<Real>& op, bool backward) {
  if (op.axes[0].length * op.axes[1].length > highest<int32_t>)
    return "it takes planes of fewer than 2^31 pixels";
  if (op.options.mode == interpolation::bicubic && ctx.queue.is_first_910())
    return join("it has no bicubic sampling on the ", ctx.queue.chip());
  if (backward ? ctx.queue.is_310() || !ctx.api().aclnnGridSampler2DBackward.present()
               : !ctx.api().aclnnGridSampler2D.present())
    return join("it has no such pass on the ", ctx.queue.chip());
  return {};
}

// The modes and the paddings have CANN's numbers.

template <class Real, class Out, class Epilogue, class Input, class Grid>
void forward(context& ctx, const grid_sample_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Grid& grid) {
  if (const std::string cause = obstacle_to(ctx, op, false); !cause.empty())
    return forward_through_host(ctx, cause, op, target, input, grid);
  const auto result = room_for<Real>(ctx, target, target.out.shape());
  launch(ctx, ctx.api().aclnnGridSampler2D, argument<Real>(ctx, input, input.shape()),
         argument<Real>(ctx, grid, grid.shape()), static_cast<int64_t>(op.options.mode),
         static_cast<int64_t>(op.options.padding), op.options.align_corners, device_array(result));
  deliver(ctx, target, result);
}

template <class Real, class Upstream, class Targets, class Input, class Grid>
void adjoint(context& ctx, const grid_sample_op<Real>& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Grid& grid) {
  if (const std::string cause = obstacle_to(ctx, op, true); !cause.empty())
    return adjoint_through_host(ctx, cause, op, shape, d_out, targets, input, grid);
  // CANN needs room for a gradient even when it is masked off.
  const auto d_input = room_for<Real>(ctx, item<0>(targets), input.shape());
  const auto d_grid = room_for<Real>(ctx, item<1>(targets), grid.shape());
  launch(ctx, ctx.api().aclnnGridSampler2DBackward, argument<Real>(ctx, d_out, shape),
         argument<Real>(ctx, input, input.shape()), argument<Real>(ctx, grid, grid.shape()),
         static_cast<int64_t>(op.options.mode), static_cast<int64_t>(op.options.padding),
         op.options.align_corners,
         bool_pair{{wanted<decltype(item<0>(targets))>, wanted<decltype(item<1>(targets))>}},
         device_array(d_input), device_array(d_grid));
  deliver(ctx, item<0>(targets), d_input);
  deliver(ctx, item<1>(targets), d_grid);
}

}  // namespace strida::detail::ascend
