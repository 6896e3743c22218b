#pragma once

#include <cmath>
#include <strida/ascend/executor.hpp>
#include <strida/cpu/interpolate.hpp>
#include <strida/cpu/upsample_bicubic2d.hpp>
#include <string>

namespace strida::detail::ascend {

/// One pass of a resizing of floats, in whichever of CANN's operators has its mode.
class resizing_call {
 public:
  resizing_call(const context& ctx, const interpolate_options& options, const dims<4>& input,
                bool is_backward)
      : api_(ctx.api()), options_(options), input_(input), is_backward_(is_backward) {}

  /// Why CANN cannot run it, or nothing.
  std::string obstacle(const context& ctx) const {
    constexpr int64_t max_extent = 1 << 20;
    const auto& [size, mode, align, scales, antialias] = options_;
    if (mode == resize_mode::lanczos || (antialias && align)) return "it has no such filter";
    if (mode == resize_mode::area && (input_[2] % size[0] != 0 || input_[3] % size[1] != 0))
      return "it does not document its areas, where the sizes do not divide";
    bool runs = false;
    with_operator({}, [&](const auto& op, const auto&...) { runs = ctx.runs(op); });
    if (!runs) return ctx.no_kernel();
    if (std::max({input_[0], input_[1], input_[2], input_[3], size[0], size[1]}) > max_extent)
      return "it takes extents of at most 2^20";
    if (input_[0] * input_[1] * std::max(input_[2], size[0]) > highest<int32_t>)
      return "it takes fewer than 2^31 rows in all";
    const std::string by_rows = obstacle_along(0);
    return by_rows.empty() ? obstacle_along(1) : by_rows;
  }

  void run(context& ctx, const device_array& from, const device_array& to) const {
    with_operator(to, [&](const auto& op, const auto&... settings) {
      launch(ctx, op, from, settings..., to);
    });
  }

 private:
  bool is_plain_bicubic() const {
    return options_.mode == resize_mode::bicubic && !options_.antialias;
  }

  /// Aligned corners ignore the scale, but CANN would still check it.
  double scale(int axis) const { return options_.align_corners ? 0 : options_.scales[axis]; }

  std::string obstacle_along(int axis) const {
    constexpr int64_t max_ratio = 50;
    const int64_t from = input_[2 + axis];
    const int64_t to = options_.size[axis];
    const bool is_limited =
        options_.antialias || (is_backward_ && options_.mode == resize_mode::nearest_exact);
    if (is_limited && (is_backward_ ? to > max_ratio * from : from > max_ratio * to))
      return join("it takes ratios of at most ", max_ratio);
    const double given = scale(axis);
    if (given == 0) return {};
    if (!is_plain_bicubic()) {
      // These operators ignore a scale on many of their paths, so only the sizes' ratio is safe.
      if (static_cast<float>(1 / given) == static_cast<float>(from) / static_cast<float>(to))
        return {};
      return join("it may ignore the scale ", given, ", which is not ", to, " / ", from);
    }
    if (std::floor(static_cast<double>(from) * given) != static_cast<double>(to))
      return join("it refuses the scale ", given, ", since floor(", from, " * scale) is not ", to);
    if (from == to && given != 1)
      return join("it may take equal sizes for a copy, despite the scale ", given);
    return {};
  }

  /// The sizes' ratio. The 910B runs two of the operators directly only if they get a scale that
  /// gives the output's size, and otherwise changes the layout twice.
  double ratio(int axis) const {
    const auto from = static_cast<double>(input_[2 + axis]);
    const auto to = static_cast<double>(options_.size[axis]);
    return from * (to / from) < to ? std::nextafter(to / from, infinity<double>) : to / from;
  }

  /// Calls use(operator, its arguments between the source and the `result`).
  template <class Use>
  void with_operator(const device_array& result, const Use& use) const {
    const int_array size{extents_of(options_.size)};
    const int_array shape{extents_of(input_)};
    const auto filtered = [&](const auto& forward, const auto& backward, double by_rows = 0,
                              double by_cols = 0) {
      is_backward_ ? use(backward, size, shape, options_.align_corners, by_rows, by_cols)
                   : use(forward, size, options_.align_corners, by_rows, by_cols);
    };
    if (options_.mode == resize_mode::area) {
      const int_array window{{input_[2] / options_.size[0], input_[3] / options_.size[1]}};
      const auto average = [&](const auto&... leading) {
        use(leading..., window, window, int_array{{0, 0}}, false, true, int64_t{0},
            cube_math::keep_type);
      };
      // The backward pass asks for the input, but needs only its shape.
      is_backward_ ? average(api_.aclnnAvgPool2dBackward, result) : average(api_.aclnnAvgPool2d);
    } else if (options_.mode == resize_mode::nearest) {
      is_backward_ ? use(api_.aclnnUpsampleNearest2dBackward, size, shape, ratio(0), ratio(1))
                   : use(api_.aclnnUpsampleNearest2d, size);
    } else if (options_.mode == resize_mode::nearest_exact) {
      is_backward_ ? use(api_.aclnnUpsampleNearestExact2dBackward, size, shape, 0.0, 0.0)
                   : use(api_.aclnnUpsampleNearestExact2d, size, 0.0, 0.0);
    } else if (is_plain_bicubic()) {
      filtered(api_.aclnnUpsampleBicubic2d, api_.aclnnUpsampleBicubic2dBackward, scale(0),
               scale(1));
    } else if (options_.mode == resize_mode::bicubic) {
      filtered(api_.aclnnUpsampleBicubic2dAA, api_.aclnnUpsampleBicubic2dAAGrad);
    } else if (options_.antialias) {
      filtered(api_.aclnnUpsampleBilinear2dAA, api_.aclnnUpsampleBilinear2dAABackward);
    } else {
      filtered(api_.aclnnUpsampleBilinear2d, api_.aclnnUpsampleBilinear2dBackwardV2,
               is_backward_ ? 0 : ratio(0), is_backward_ ? 0 : ratio(1));
    }
  }

  const cann& api_;
  interpolate_options options_;
  dims<4> input_;
  bool is_backward_;
};

template <class Real>
std::string obstacle_to(const context& ctx, const resizing_call& call) {
  return std::is_same_v<Real, float> ? call.obstacle(ctx) : "it resizes no doubles";
}

template <class Real, class Out, class Epilogue, class Input>
void forward(context& ctx, const resize_op<Real>& op,
             const destination<Real, Out, Epilogue>& target, Input& input) {
  const resizing_call call(ctx, op.options, input.shape(), false);
  if (const std::string cause = obstacle_to<Real>(ctx, call); !cause.empty())
    return forward_through_host(ctx, cause, op, target, input);
  const auto result = room_for<Real>(ctx, target, target.out.shape());
  call.run(ctx, argument<Real>(ctx, input, input.shape()), result);
  deliver(ctx, target, result);
}

template <class Real, class Upstream, class Targets, class Input>
void adjoint(context& ctx, const resize_op<Real>& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input& input) {
  const resizing_call call(ctx, op.options, input.shape(), true);
  if (const std::string cause = obstacle_to<Real>(ctx, call); !cause.empty())
    return adjoint_through_host(ctx, cause, op, shape, d_out, targets, input);
  const auto d_input = room_for<Real>(ctx, item<0>(targets), input.shape());
  call.run(ctx, argument<Real>(ctx, d_out, shape), d_input);
  deliver(ctx, item<0>(targets), d_input);
}

}  // namespace strida::detail::ascend
