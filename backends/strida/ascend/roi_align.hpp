#pragma once

// CANN defines only rois that lie within the image, so they are fetched and checked, which waits
// for the stream.

#include <strida/ascend/executor.hpp>
#include <strida/cpu/roi_align.hpp>
#include <string>
#include <vector>

namespace strida::detail::ascend {

/// Why CANN cannot take these rois in either pass, or nothing.
template <class Real, class Rois>
std::string obstacle_to(context& ctx, const roi_align_op<Real>& op, Rois& node) {
  std::string cause = op.kind != roi_kind::upright    ? no_such_operator
                      : !std::is_same_v<Real, float>  ? "it aligns no doubles"
                      : op.options.spatial_scale <= 0 ? "it takes only a positive scale"
                                                      : "";
  const auto rois = materialize(ctx, node);
  if (ctx.checking) return cause;
  std::vector<typename decltype(rois)::value_type> memory(to_unsigned(rois.size()));
  const auto given = dense_view(memory.data(), rois.shape());
  transfer(ctx, given, rois);
  for (int64_t roi = 0; roi < given.extent(0); ++roi) {
    checked_roi_image(op.name, given, roi, op.input[0]);
    for (int axis = 0; axis < 2 && cause.empty(); ++axis) {
      const double low = roi_field(given, roi, 2 - axis);
      const double high = roi_field(given, roi, 4 - axis);
      const bool is_inside =
          low >= 0 && low <= high &&
          high * op.options.spatial_scale <= static_cast<double>(op.input[2 + axis]);
      if (!is_inside) cause = join("it takes only rois within the image, and roi ", roi, " is not");
    }
  }
  return cause;
}

template <class Real, class Input, class Rois>
void validate(context& ctx, const roi_align_op<Real>& op, Input&, Rois& rois) {
  if (const std::string cause = obstacle_to(ctx, op, rois); !cause.empty())
    ctx.require_host(op.name, cause);
}

/// Launches either pass: `arrays` come before the options, and `result` after them.
template <class Operator, class... Arrays>
void launch_aligner(context& ctx, const Operator& pass, const roi_align_rotated_options& options,
                    const device_array& result, const Arrays&... arrays) {
  launch(ctx, pass, arrays..., options.output_size[0], options.output_size[1],
         static_cast<float>(options.spatial_scale), int64_t{std::max(options.sampling_ratio, 0)},
         options.aligned, result);
}

template <class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context& ctx, const roi_align_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input, Rois& rois) {
  const auto& pass = ctx.api().aclnnRoiAlignV2;
  const std::string cause = ctx.runs(pass) ? obstacle_to(ctx, op, rois) : ctx.no_kernel();
  if (!cause.empty()) return forward_through_host(ctx, cause, op, target, input, rois);
  const auto result = room_for<Real>(ctx, target, target.out.shape());
  launch_aligner(ctx, pass, op.options, result, argument<Real>(ctx, input, input.shape()),
                 argument<Real>(ctx, rois, rois.shape()));
  deliver(ctx, target, result);
}

template <class Real, class Upstream, class Targets, class Input, class Rois>
void adjoint(context& ctx, const roi_align_op<Real>& op, const dims<4>& shape,
             const Upstream& d_out, const Targets& targets, Input& input, Rois& rois) {
  const auto& pass = ctx.api().aclnnRoiAlignV2Backward;
  const std::string cause = ctx.runs(pass) ? obstacle_to(ctx, op, rois) : ctx.no_kernel();
  if (!cause.empty())
    return adjoint_through_host(ctx, cause, op, shape, d_out, targets, input, rois);
  const auto d_input = room_for<Real>(ctx, item<0>(targets), input.shape());
  launch_aligner(ctx, pass, op.options, d_input, argument<Real>(ctx, d_out, shape),
                 argument<Real>(ctx, rois, rois.shape()), int_array{extents_of(op.input)});
  deliver(ctx, item<0>(targets), d_input);
}

}  // namespace strida::detail::ascend
