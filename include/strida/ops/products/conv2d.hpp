#pragma once

// Every pass of both convolutions is made of two calls, which a backend provides:
//   convolve<Real>(context, window, input, filters, target)
//       where `filters` is a view (groups, filters, channels, kH, kW) that may have no taps, and
//       the target's shape says how many windows there are
//   correlate<Real>(context, window, input, upstream, target)
//       which gives the filters' gradient, as (groups * filters, channels, kH, kW)

#include <cstdint>
#include <numeric>
#include <strida/expr/adjoint.hpp>
#include <strida/expr/reducers.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/products/conv_window.hpp>
#include <utility>

namespace strida {

/// The options of `conv2d`. Each is one number, or one for the height and one for the width.
struct conv2d_options {
  detail::axis_sizes<2> stride = 1;    ///< the pixels from one window to the next
  detail::axis_sizes<2> padding = 0;   ///< the zeros on each side of the input
  detail::axis_sizes<2> dilation = 1;  ///< the pixels from one tap to the next
};

/// The options of `conv_transpose2d`, which are those of the convolution that it is the transpose
/// of.
struct conv_transpose2d_options {
  detail::axis_sizes<2> stride = 1;          ///< the result's pixels from one window to the next
  detail::axis_sizes<2> padding = 0;         ///< the pixels cut from each side of the result
  detail::axis_sizes<2> output_padding = 0;  ///< more rows and columns at the result's end
  std::int64_t groups = 1;                   ///< the blocks that the channels are divided into
  detail::axis_sizes<2> dilation = 1;        ///< the pixels from one tap to the next
};

namespace detail {

/// The pixels of a transposed convolution's result that lie a stride apart, from `first` on, meet
/// the same taps. They are a plain convolution by those, in reverse.
struct conv_phase {
  int64_t last_tap = 0;
  int64_t tap_step;
  int64_t taps = 0;
  int64_t padding = 0;
  int64_t dilation;

  conv_phase(const conv_window& window, int axis, int64_t first, int64_t all_taps) {
    const int64_t stride = window.stride[axis];
    const int64_t common = std::gcd(stride, window.dilation[axis]);
    tap_step = stride / common;
    dilation = window.dilation[axis] / common;
    for (int64_t tap = all_taps - 1; tap >= std::max<int64_t>(all_taps - tap_step, 0); --tap) {
      const int64_t before = window.source(axis, 0, tap) - first;
      if (before % stride != 0) continue;
      last_tap = tap;
      taps = tap / tap_step + 1;
      padding = before / stride;
    }
  }
};

/// The arguments are the input and the weight.
template <bool Transposed>
struct conv_op : operator_base<schedule::tuned> {
  static constexpr const char* name = Transposed ? "conv_transpose2d" : "conv2d";
  static constexpr bool fuses(int argument) { return argument == 0 && !Transposed; }
  static constexpr bool gradient_reads(std::size_t by, std::size_t argument) {
    return by != argument;
  }

  conv_window window;
  int64_t groups;

  /// The forward pass, or with `Backward` the input's gradient, for which `input` is the upstream.
  template <class Real, bool Backward, class Context, class Input, class Weight, class Target>
  void apply(Context& context, const Input& input, const Weight& weight,
             const Target& target) const {
    if (target.out.size() == 0) return;
    const auto filters = split_axis(weight, 0, groups, weight.extent(0) / groups);
    if constexpr (Transposed == Backward) {
      convolve<Real>(context, window, input, filters, target);
    } else {
      convolve_transposed<Real>(context, input, filters.permute({0, 2, 1, 3, 4}), target);
    }
  }

  template <class Real, class Context, class Input, class Upstream, class Target>
  void give_weight(Context& context, const Input& input, const Upstream& upstream,
                   const Target& target) const {
    if constexpr (Transposed) {
      correlate_groups<Real>(context, upstream, input, target);
    } else {
      correlate_groups<Real>(context, input, upstream, target);
    }
  }

 private:
  template <class Real, class Context, class Input, class Filters, class Target>
  void convolve_transposed(Context& context, const Input& input, const Filters& filters,
                           const Target& target) const {
    const dims<4> shape = target.out.shape();
    const dims<2> phases{std::min(window.stride[0], shape[2]),
                         std::min(window.stride[1], shape[3])};
    for (int64_t number = 0; number < product(phases); ++number) {
      const dims<2> first = unravel(number, phases);
      auto pixels = box_at({}, shape);
      auto taps = box_at({}, filters.shape());
      conv_window plain{{1, 1}, {}, {}};
      for (int axis = 0; axis < 2; ++axis) {
        const conv_phase phase(window, axis, first[axis], filters.extent(3 + axis));
        const int64_t stride = window.stride[axis];
        pixels = along_axis(pixels.shape, 2 + axis, first[axis],
                            ceil_div(shape[2 + axis] - first[axis], stride), stride)
                     .after(pixels);
        taps = along_axis(taps.shape, 3 + axis, phase.last_tap, phase.taps, -phase.tap_step)
                   .after(taps);
        plain.padding[axis] = phase.padding;
        plain.dilation[axis] = phase.dilation;
      }
      convolve<Real>(context, plain, input, taps(filters), remap_target(target, pixels));
    }
  }

  /// A depthwise filter would leave a tile of products nearly empty, so each tap is a reduction.
  template <class Real, class Context, class Input, class Upstream, class Target>
  void correlate_groups(Context& context, const Input& input, const Upstream& upstream,
                        const Target& target) const {
    const dims<4> weight = target.out.shape();
    if (product(weight) == 0) return;
    if (weight[0] > groups || weight[1] > 1)
      return correlate<Real>(context, window, input, upstream, target);
    const auto sums = temporary<Real>(context, weight);
    for (int64_t number = 0; number < weight[2] * weight[3]; ++number) {
      const dims<2> tap = unravel(number, dims<2>{weight[2], weight[3]});
      auto windows = box_at({}, upstream.shape());
      auto pixels = windows;
      for (int axis = 0; axis < 2; ++axis) {
        // The windows whose tap lies in the image.
        const int64_t start = window.source(axis, 0, tap[axis]), stride = window.stride[axis];
        const int64_t first = ceil_div(std::max<int64_t>(-start, 0), stride);
        const int64_t end =
            std::min(ceil_div(input.shape()[2 + axis] - start, stride), windows.shape[2 + axis]);
        windows.shape[2 + axis] = pixels.shape[2 + axis] = std::max<int64_t>(end - first, 0);
        windows.start[2 + axis] = first;
        pixels.start[2 + axis] = start + first * stride;
        pixels.axes[2 + axis].step = stride;
      }
      const auto own = box_at(dims<4>{0, 0, tap[0], tap[1]}, dims<4>{groups, 1, 1, 1});
      reduce_into(context, sum_reducer<Real>{}, plain_destination(own(sums).permute({1, 0, 2, 3})),
                  make_typed_pointwise<Real>(fn::multiply{}, remap(input, pixels),
                                             remap(upstream, windows)),
                  windows.shape);
    }
    deposit(context, target, to_node(sums));
  }
};

template <class Images, class Bias>
auto plus_bias(const Images& images, Bias&& bias) {
  check_same_shape(images.op.name, "bias", bias.shape(), dims<1>{images.shape()[1]});
  return images + unsqueeze(unsqueeze(std::forward<Bias>(bias), -1), -1);
}

}  // namespace detail

/// Convolves `input` (N, Cin, H, W) by `weight` (Cout, Cin / groups, kH, kW), from which the groups
/// follow, as `torch.nn.functional.conv2d` does. The result is (N, Cout, Ho, Wo).
template <detail::expression Input, detail::expression Weight>
auto conv2d(Input&& input, Weight&& weight, const conv2d_options& options = {}) {
  static_assert(detail::rank_of<Input> == 4 && detail::rank_of<Weight> == 4,
                "strida::conv2d: the input and the weight must have 4 axes");
  const auto images = detail::to_node_of_rank<4>(std::forward<Input>(input));
  const auto filters = detail::to_node_of_rank<4>(std::forward<Weight>(weight));
  const dims<4> in = images.shape(), taps = filters.shape();
  detail::conv_op<false> op{{}, {options.stride, options.padding, options.dilation}, 0};
  op.window.check(op.name, in, taps);
  op.groups = detail::conv_groups(op.name, in, taps);
  const dims<2> windows = op.window.count(op.name, in, taps);
  return detail::make_operation<detail::value_t<Input>, detail::real_t<Input, Weight>>(
      op, dims<4>{in[0], taps[0], windows[0], windows[1]}, images, filters);
}

/// The same, plus `bias` (Cout).
template <detail::expression Input, detail::expression Weight, detail::expression Bias>
auto conv2d(Input&& input, Weight&& weight, Bias&& bias, const conv2d_options& options = {}) {
  return detail::plus_bias(
      conv2d(std::forward<Input>(input), std::forward<Weight>(weight), options),
      std::forward<Bias>(bias));
}

/// The transpose of `conv2d`, as `torch.nn.functional.conv_transpose2d` gives it. `input` is (N,
/// Cin, H, W), `weight` is (Cin, Cout / groups, kH, kW), and the result is (N, Cout, Ho, Wo).
template <detail::expression Input, detail::expression Weight>
auto conv_transpose2d(Input&& input, Weight&& weight,
                      const conv_transpose2d_options& options = {}) {
  static_assert(detail::rank_of<Input> == 4 && detail::rank_of<Weight> == 4,
                "strida::conv_transpose2d: the input and the weight must have 4 axes");
  const auto images = detail::to_node_of_rank<4>(std::forward<Input>(input));
  const auto filters = detail::to_node_of_rank<4>(std::forward<Weight>(weight));
  const dims<4> in = images.shape(), taps = filters.shape();
  const detail::conv_op<true> op{
      {}, {options.stride, options.padding, options.dilation}, options.groups};
  op.window.check(op.name, in, taps);
  if (in[1] == 0 || taps[0] != in[1])
    detail::fail(op.name, "weight",
                 detail::join("shape (", in[1], ", Cout / groups, kH, kW), with Cin > 0"), taps);
  if (op.groups < 1 || in[1] % op.groups != 0)
    detail::fail(op.name, "groups", detail::join("a divisor of the ", in[1], " channels"),
                 op.groups);
  dims<4> shape{in[0], taps[1] * op.groups, 0, 0};
  for (int axis = 0; axis < 2; ++axis) {
    const std::int64_t extra = options.output_padding[axis];
    if (extra < 0 || extra >= std::max(options.stride[axis], options.dilation[axis]))
      detail::fail(op.name, "output_padding", "values from 0 to below the stride or the dilation",
                   options.output_padding);
    shape[2 + axis] = op.window.source(axis, in[2 + axis] - 1, taps[2 + axis] - 1) + 1 -
                      options.padding[axis] + extra;
    if (shape[2 + axis] < 1)
      detail::fail(op.name, "padding", "one that leaves a pixel", options.padding);
  }
  return detail::make_operation<detail::value_t<Input>, detail::real_t<Input, Weight>>(
      op, shape, images, filters);
}

/// The same, plus `bias` (Cout).
template <detail::expression Input, detail::expression Weight, detail::expression Bias>
auto conv_transpose2d(Input&& input, Weight&& weight, Bias&& bias,
                      const conv_transpose2d_options& options = {}) {
  return detail::plus_bias(
      conv_transpose2d(std::forward<Input>(input), std::forward<Weight>(weight), options),
      std::forward<Bias>(bias));
}

}  // namespace strida
