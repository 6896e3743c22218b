#pragma once

// CANN has no backward pass for the box coder.

#include <concepts>
#include <strida/ascend/executor.hpp>
#include <strida/cpu/rotated_box.hpp>

namespace strida::detail::ascend {

template <std::derived_from<box_coder> Operator, class Real, class Out, class Epilogue,
          class Anchors, class Other>
void forward(context& ctx, const Operator& op, const destination<Real, Out, Epilogue>& target,
             Anchors& anchors, Other& other) {
  if constexpr (std::is_same_v<Real, double>) {
    forward_through_host(ctx, "it codes no doubles", op, target, anchors, other);
  } else {
    if (ctx.queue.is_among(chip_310))
      return forward_through_host(ctx, ctx.no_kernel(), op, target, anchors, other);
    constexpr bool decodes = std::is_same_v<Operator, rotated_box_decode_op<float>>;
    const float* weight = nullptr;
    if constexpr (decodes) {
      if (op.max_log_ratio != infinity<float>)
        return forward_through_host(ctx, "it has no max_log_ratio", op, target, anchors, other);
      weight = op.options.weight;
    } else {
      weight = op.weight;
    }
    const dims<3> shape = target.out.shape();
    const auto result = room_for<float>(ctx, target, shape);
    compile_and_launch(ctx, decodes ? "RotatedBoxDecode" : "RotatedBoxEncode",
                       {{dense(ctx, argument<float>(ctx, anchors, shape))},
                        {dense(ctx, argument<float>(ctx, other, shape))},
                        {result}},
                       [&](handle attributes) {
                         ctx.queue.call(ctx.api().aclopSetAttrListFloat, attributes, "weight", 5,
                                        weight);
                       });
    deliver(ctx, target, result);
  }
}

}  // namespace strida::detail::ascend
