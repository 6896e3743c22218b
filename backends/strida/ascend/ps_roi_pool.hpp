#pragma once

// CANN would read stray memory for a bad image index, so the rois are fetched and checked, which
// waits for the stream. They go back in the one form that it takes: floats (N, 5, R), with R a
// multiple of 16.

#include <cmath>
#include <strida/ascend/executor.hpp>
#include <strida/cpu/ps_roi_pool.hpp>
#include <string>
#include <vector>

namespace strida::detail::ascend {

class roi_slabs {
 public:
  /// `pools_floats` is false if the data or the rois are doubles.
  template <class RoiNode>
  roi_slabs(context& ctx, const ps_roi_pool_op& op, RoiNode& node, bool pools_floats)
      : count_(product(node.shape()) / 5),
        shape_{op.input[0], 5, round_up(ceil_div(count_, std::max<int64_t>(op.input[0], 1)), 16)},
        obstacle_(obstacle_to(op, pools_floats)) {
    const auto rois = materialize(ctx, node);
    if (ctx.checking) return;
    using stored = typename decltype(rois)::value_type;
    std::vector<stored> memory(to_unsigned(rois.size()));
    const auto given = dense_view(memory.data(), rois.shape());
    transfer(ctx, given, rois);
    // The rois keep their order, and zeros pad the end.
    values_.resize(to_unsigned(product(shape_)));
    const auto slabs = dense_view(values_.data(), shape_);
    for (int64_t roi = 0; roi < count_; ++roi) {
      slabs(roi / shape_[2], 0, roi % shape_[2]) =
          static_cast<float>(checked_roi_image(op.name, given, roi, op.input[0]));
      for (int field = 1; field < 5; ++field)
        slabs(roi / shape_[2], field, roi % shape_[2]) =
            whole_corner(op, roi, roi_field(given, roi, field));
    }
  }

  /// Why CANN cannot pool these rois, or nothing.
  const std::string& obstacle() const { return obstacle_; }

  /// The shape of the result, with the padding's rows.
  dims<4> padded(dims<4> shape) const {
    shape[0] = shape_[0] * shape_[2];
    return shape;
  }

  /// Runs one pass, from `in` to `out`.
  void launch(context& ctx, const ps_roi_pool_op& op, bool backward, const device_array& in,
              const device_array& out) const {
    const auto slabs = temporary<float>(ctx, shape_);
    ctx.copy(slabs.data(), values_.data(), values_.size() * sizeof(float), copy_kind::to_device);
    const cann& api = ctx.api();
    compile_and_launch(ctx, backward ? "PSROIPoolingGradV2D" : "PSROIPoolingV2",
                       {{in, "x"}, {slabs}, {out, "y"}}, [&](handle attributes) {
                         ctx.queue.call(api.aclopSetAttrFloat, attributes, "spatial_scale",
                                        static_cast<float>(op.options.spatial_scale));
                         ctx.queue.call(api.aclopSetAttrInt, attributes, "output_dim",
                                        op.input[1] / product(op.options.output_size));
                         ctx.queue.call(api.aclopSetAttrInt, attributes, "group_size",
                                        op.options.output_size[0]);
                         if (backward)
                           ctx.queue.call(api.aclopSetAttrListInt, attributes, "input_size", 2,
                                          op.input.data() + 2);
                       });
  }

 private:
  static std::string obstacle_to(const ps_roi_pool_op& op, bool pools_floats) {
    const dims<2> bins = op.options.output_size;
    if (!pools_floats) return "it pools no doubles";
    if (op.options.convention == roi_convention::torchvision)
      return "it has no torchvision convention";
    if (bins[0] != bins[1] || bins[0] > 127)
      return join("it takes square bins of at most 127 a side, not ", bins);
    return {};
  }

  /// The two conventions differ only in this rounding, so doing it here gives both.
  float whole_corner(const ps_roi_pool_op& op, int64_t roi, double corner) {
    const double whole =
        op.options.convention == roi_convention::rfcn ? std::rint(corner) : std::round(corner);
    if (whole >= 0 && whole < 0x1p23) return static_cast<float>(std::abs(whole));
    if (obstacle_.empty())
      obstacle_ = join("it takes corners from 0 to 2^23, and roi ", roi, " has ", corner);
    return 0;
  }

  int64_t count_;
  dims<3> shape_;
  std::string obstacle_;
  std::vector<float> values_;
};

template <class Input, class Rois>
void validate(context& ctx, const ps_roi_pool_op& op, Input&, Rois& rois) {
  const roi_slabs slabs(ctx, op, rois, !any_double<Input&, Rois&>);
  if (!slabs.obstacle().empty()) ctx.require_host(op.name, slabs.obstacle());
}

template <class Real, class Out, class Epilogue, class Input, class Rois>
void forward(context& ctx, const ps_roi_pool_op& op, const destination<Real, Out, Epilogue>& target,
             Input& input, Rois& rois) {
  const roi_slabs slabs(ctx, op, rois, !any_double<Input&, Rois&>);
  if (!slabs.obstacle().empty())
    return forward_through_host(ctx, slabs.obstacle(), op, target, input, rois);
  const auto pooled = temporary<float>(ctx, slabs.padded(target.out.shape()));
  slabs.launch(ctx, op, false, dense(ctx, argument<float>(ctx, input, input.shape())), pooled);
  deliver(ctx, target, pooled.slice(0, 0, target.out.extent(0)));
}

template <class Upstream, class Targets, class Input, class Rois>
void adjoint(context& ctx, const ps_roi_pool_op& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input& input, Rois& rois) {
  const roi_slabs slabs(ctx, op, rois, !any_double<Input&, Rois&>);
  const std::string cause =
      ctx.queue.is_among(chip_310 | chip_310p) ? ctx.no_kernel() : slabs.obstacle();
  if (!cause.empty())
    return adjoint_through_host(ctx, cause, op, shape, d_out, targets, input, rois);
  const auto upstream = temporary<float>(ctx, slabs.padded(shape));
  launch(ctx, ctx.api().aclnnInplaceZero, device_array(upstream));
  evaluate(ctx, upstream.slice(0, 0, shape[0]), d_out);
  const auto d_input = room_for<float>(ctx, item<0>(targets), input.shape());
  slabs.launch(ctx, op, true, upstream, d_input);
  deliver(ctx, item<0>(targets), d_input);
}

}  // namespace strida::detail::ascend
