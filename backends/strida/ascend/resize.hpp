#pragma once

#include <cmath>
#include <strida/ascend/executor.hpp>
#include <strida/cpu/interpolate.hpp>
#include <strida/cpu/upsample_bicubic2d.hpp>
#include <string>

namespace strida::detail::ascend {

/// Aligned corners ignore the scale, but CANN would still check it.
inline double scale_for_cann(const interpolate_options& options, int axis) {
  return options.align_corners ? 0 : options.scales[axis];
}

template <class Real>
std::string obstacle_to(const resize_op<Real>& op, const dims<4>& input, bool present) {
  constexpr int64_t max_extent = 1 << 20;
  if (!present) return no_such_operator;
  if (op.options.mode != resize_mode::bicubic || op.options.antialias)
    return "only plain bicubic resizing is lowered to it";
  if (std::is_same_v<Real, double>) return "it resizes no doubles";
  if (std::max({input[0], input[1], input[2], input[3], op.options.size[0], op.options.size[1]}) >
      max_extent)
    return "it takes extents of at most 2^20";
  for (int axis = 0; axis < 2; ++axis) {
    const double scale = scale_for_cann(op.options, axis);
    const int64_t from = input[2 + axis];
    const int64_t to = op.options.size[axis];
    if (scale == 0) continue;
    if (std::floor(static_cast<double>(from) * scale) != static_cast<double>(to))
      return join("it refuses the scale ", scale, ", since floor(", from, " * scale) is not ", to);
    if (from == to && scale != 1)
      return join("it may take equal sizes for a copy, despite the scale ", scale);
  }
  return {};
}

template <class Real, class Out, class Epilogue, class Input>
void forward(context& ctx, const resize_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input) {
  const auto& resize = ctx.api().aclnnUpsampleBicubic2d;
  if (const std::string cause = obstacle_to(op, input.shape(), resize.present()); !cause.empty())
    return forward_through_host(ctx, cause, op, target, input);
  const auto result = room_for<Real>(ctx, target, target.out.shape());
  launch(ctx, resize, argument<Real>(ctx, input, input.shape()),
         int_array{extents_of(op.options.size)}, op.options.align_corners,
         scale_for_cann(op.options, 0), scale_for_cann(op.options, 1), device_array(result));
  deliver(ctx, target, result);
}

template <class Real, class Upstream, class Targets, class Input>
void adjoint(context& ctx, const resize_op<Real>& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input& input) {
  const auto& resize = ctx.api().aclnnUpsampleBicubic2dBackward;
  if (const std::string cause = obstacle_to(op, input.shape(), resize.present()); !cause.empty())
    return adjoint_through_host(ctx, cause, op, shape, d_out, targets, input);
  const auto d_input = room_for<Real>(ctx, item<0>(targets), input.shape());
  launch(ctx, resize, argument<Real>(ctx, d_out, shape), int_array{extents_of(op.options.size)},
         int_array{extents_of(input.shape())}, op.options.align_corners,
         scale_for_cann(op.options, 0), scale_for_cann(op.options, 1), device_array(d_input));
  deliver(ctx, item<0>(targets), d_input);
}

}  // namespace strida::detail::ascend
