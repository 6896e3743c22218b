#pragma once

#include <strida/ascend/executor.hpp>
#include <strida/cpu/grid_sample.hpp>
#include <string>

namespace strida::detail::ascend {

/// A call of either rank, as CANN takes it. The modes and the paddings have CANN's numbers.
struct sampling_call {
  const decltype(cann::aclnnGridSampler2D)& forward;
  const decltype(cann::aclnnGridSampler2DBackward)& backward;
  grid_sample_options options;
  int64_t pixels;
  bool is_volume;

  template <class Real>
  sampling_call(const cann& api, const grid_sample_op<Real>& op)
      : forward(api.aclnnGridSampler2D),
        backward(api.aclnnGridSampler2DBackward),
        options(op.options),
        pixels(op.axes[0].length * op.axes[1].length),
        is_volume(false) {}

  template <class Real>
  sampling_call(const cann& api, const sample_volume_op<Real>& op)
      : forward(api.aclnnGridSampler3D),
        backward(api.aclnnGridSampler3DBackward),
        options{op.nearest ? interpolation::nearest : interpolation::bilinear, op.axes[0].padding,
                op.axes[0].shift == 0},
        pixels(op.axes[0].length * op.axes[1].length * op.axes[2].length),
        is_volume(true) {}

  /// Why CANN cannot run a pass, or nothing.
  std::string obstacle(const context& ctx, bool is_backward) const {
    if (pixels >= highest<int32_t>) return "it takes fewer than 2^31 - 1 pixels to a channel";
    if (options.mode == interpolation::bicubic)
      return join("release 8.1 has no bicubic sampling on the ", ctx.queue.chip());
    if (options.mode == interpolation::nearest && is_volume)
      return "it does not say which of two voxels is the nearest";
    const bool runs = is_backward ? ctx.runs(backward) : ctx.runs(forward);
    return runs ? std::string() : ctx.no_kernel();
  }
};

template <class Operator>
concept samples = std::is_constructible_v<sampling_call, const cann&, const Operator&>;

template <samples Operator, class Real, class Out, class Epilogue, class... Args>
void forward(context& ctx, const Operator& op, const destination<Real, Out, Epilogue>& target,
             Args&... input_and_grid) {
  const sampling_call call(ctx.api(), op);
  if (const std::string cause = call.obstacle(ctx, false); !cause.empty())
    return forward_through_host(ctx, cause, op, target, input_and_grid...);
  const auto result = room_for<Real>(ctx, target, target.out.shape());
  launch(ctx, call.forward, argument<Real>(ctx, input_and_grid, input_and_grid.shape())...,
         static_cast<int64_t>(call.options.mode), static_cast<int64_t>(call.options.padding),
         call.options.align_corners, device_array(result));
  deliver(ctx, target, result);
}

template <samples Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint(context& ctx, const Operator& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Args&... input_and_grid) {
  using real = decltype(op.axes[0].scale);
  const sampling_call call(ctx.api(), op);
  if (const std::string cause = call.obstacle(ctx, true); !cause.empty())
    return adjoint_through_host(ctx, cause, op, shape, d_out, targets, input_and_grid...);
  // CANN needs room for a gradient even when it is masked off.
  const dims<Rank> shapes[] = {input_and_grid.shape()...};
  const auto d_input = room_for<real>(ctx, item<0>(targets), shapes[0]);
  const auto d_grid = room_for<real>(ctx, item<1>(targets), shapes[1]);
  launch(ctx, call.backward, argument<real>(ctx, d_out, shape),
         argument<real>(ctx, input_and_grid, input_and_grid.shape())...,
         static_cast<int64_t>(call.options.mode), static_cast<int64_t>(call.options.padding),
         call.options.align_corners,
         bool_array<2>{{wanted<decltype(item<0>(targets))>, wanted<decltype(item<1>(targets))>}},
         device_array(d_input), device_array(d_grid));
  deliver(ctx, item<0>(targets), d_input);
  deliver(ctx, item<1>(targets), d_grid);
}

}  // namespace strida::detail::ascend
