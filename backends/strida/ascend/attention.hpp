#pragma once

#include <strida/ascend/executor.hpp>
#include <strida/cpu/deformable_attention.hpp>
#include <string>
#include <vector>

namespace strida::detail::ascend {

/// Why CANN cannot run a pass, or nothing. `weights` is (B, Q, heads, levels, points).
template <class Real, class Pass>
std::string obstacle_to_attention(const context& ctx, const Pass& pass, int64_t channels,
                                  const dims<5>& weights) {
  if (!std::is_same_v<Real, float>) return "its attention takes no doubles";
  if (!ctx.runs(pass)) return ctx.no_kernel();
  if (channels % 8 != 0 || channels > 256) return "it takes heads of 8, 16, ... 256 channels";
  if (weights[1] < 32 || weights[1] >= 500000) return "it takes 32 to 499,999 queries";
  if (product(weights) == 0 || weights[2] > 16 || weights[4] > 16)
    return "it takes 1 to 16 heads, levels and points";
  return {};
}

/// Launches either pass. The levels' table is sent first, which waits for the stream.
template <class Real, class Pass, class Value, class Locations, class Weights, class... Rest>
void launch_attention(context& ctx, const Pass& pass, const deformable_attention_op<Real>& op,
                      Value& value, Locations& locations, Weights& weights, const Rest&... rest) {
  const int64_t levels = weights.shape()[3];
  std::vector<int32_t> sizes;
  std::vector<int32_t> starts;
  for (int64_t l = 0; l < levels; ++l) {
    for (const int axis : {1, 0})
      sizes.push_back(static_cast<int32_t>(op.levels[l].sampler.axes[axis].length));
    starts.push_back(static_cast<int32_t>(op.levels[l].first));
  }
  launch(ctx, pass, argument<Real>(ctx, value, value.shape()),
         device_array(uploaded(ctx, sizes).reshape({levels, 2})),
         device_array(uploaded(ctx, starts)), argument<Real>(ctx, locations, locations.shape()),
         argument<Real>(ctx, weights, weights.shape()), device_array(rest)...);
}

template <class Real, class Out, class Epilogue, class Value, class Locations, class Weights>
void forward(context& ctx, const deformable_attention_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Value& value, Locations& locations,
             Weights& weights) {
  const auto& pass = ctx.api().aclnnMultiScaleDeformableAttnFunction;
  const std::string cause =
      obstacle_to_attention<Real>(ctx, pass, value.shape()[3], weights.shape());
  if (!cause.empty())
    return forward_through_host(ctx, cause, op, target, value, locations, weights);
  const auto result = room_for<Real>(ctx, target, target.out.shape());
  launch_attention(ctx, pass, op, value, locations, weights, result);
  deliver(ctx, target, result);
}

template <class Real, class Upstream, class Targets, class Value, class Locations, class Weights>
void adjoint(context& ctx, const deformable_attention_op<Real>& op, const dims<3>& shape,
             const Upstream& d_out, const Targets& targets, Value& value, Locations& locations,
             Weights& weights) {
  const auto& pass = ctx.api().aclnnMultiScaleDeformableAttentionGrad;
  const std::string cause =
      obstacle_to_attention<Real>(ctx, pass, value.shape()[3], weights.shape());
  if (!cause.empty())
    return adjoint_through_host(ctx, cause, op, shape, d_out, targets, value, locations, weights);
  const auto d_value = room_for<Real>(ctx, item<0>(targets), value.shape());
  const auto d_locations = room_for<Real>(ctx, item<1>(targets), locations.shape());
  const auto d_weights = room_for<Real>(ctx, item<2>(targets), weights.shape());
  launch_attention(ctx, pass, op, value, locations, weights, argument<Real>(ctx, d_out, shape),
                   d_value, d_locations, d_weights);
  deliver(ctx, item<0>(targets), d_value);
  deliver(ctx, item<1>(targets), d_locations);
  deliver(ctx, item<2>(targets), d_weights);
}

}  // namespace strida::detail::ascend
