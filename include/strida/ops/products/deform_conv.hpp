#pragma once

#include <concepts>
#include <strida/expr/generators.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/products/conv_window.hpp>
#include <utility>

namespace strida {

/// Whether a tap at a coordinate of exactly -1 has a gradient by its offset. A padded layer whose
/// offsets are zero, as they are before training, has such taps.
enum class deform_convention {
  torchvision,  ///< it has
  mmcv,         ///< it has none
};

/// The options of `deform_conv2d`. Each size is one number, or one for the height and one for the
/// width.
struct deform_conv2d_options {
  detail::axis_sizes<2> stride = 1;    ///< the pixels from one window to the next
  detail::axis_sizes<2> padding = 0;   ///< the zeros on each side of the input
  detail::axis_sizes<2> dilation = 1;  ///< the pixels from one tap to the next
  deform_convention convention = deform_convention::torchvision;  ///< at the border
};

namespace detail {

/// The offsets have a place for each window, as the operator checks.
template <class Shape>
Shape deform_conv2d_shape(const auto& input, const auto& offset, const auto& weight) {
  return {input[0], weight[0], offset[2], offset[3]};
}

/// The 2 x 2 pixels from (y, x) on. Bit 0 of a corner's number moves right, and bit 1 down.
template <class Real>
struct deformed_point {
  int32_t y = -2;  // such a point has no pixel
  int32_t x = -2;
  Real down = 0;
  Real right = 0;

  STRIDA_HOST_DEVICE Real weight(int corner) const {
    return ((corner & 2) != 0 ? down : 1 - down) * ((corner & 1) != 0 ? right : 1 - right);
  }

  /// From the corners' values: their blend, and its derivatives by y and by x.
  STRIDA_HOST_DEVICE Real blend(const Real (&at)[4]) const {
    return weight(0) * at[0] + weight(1) * at[1] + weight(2) * at[2] + weight(3) * at[3];
  }
  STRIDA_HOST_DEVICE Real by_y(const Real (&at)[4]) const {
    return (1 - right) * (at[2] - at[0]) + right * (at[3] - at[1]);
  }
  STRIDA_HOST_DEVICE Real by_x(const Real (&at)[4]) const {
    return (1 - down) * (at[1] - at[0]) + down * (at[3] - at[2]);
  }
};

/// out(n, o, y, x) = the sum over taps t and the group's channels c of weight(o, c, t) * mask * the
/// input's bilinear sample at t's place plus its offset. The arguments are input, offset, mask and
/// weight.
struct deform_conv_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "deform_conv2d";
  static constexpr bool fuses(int argument) { return argument == 1 || argument == 2; }

  dims<4> input;
  dims<4> weight;
  dims<4> output;
  dims<2> stride;
  dims<2> padding;
  dims<2> dilation;
  int64_t groups;
  int64_t offset_groups;
  bool takes_minus_one;

  [[gnu::noinline]] deform_conv_op(const dims<4>& images, const dims<4>& offset,
                                   const dims<4>& filters, const deform_conv2d_options& options)
      : input(images),
        weight(filters),
        output(deform_conv2d_shape<dims<4>>(images, offset, filters)),
        stride(options.stride),
        padding(options.padding),
        dilation(options.dilation),
        takes_minus_one(options.convention == deform_convention::torchvision) {
    check_choice(name, "convention", options.convention, {"torchvision", "mmcv"});
    const conv_window window{stride, padding, dilation};
    window.check(name, input, weight);
    groups = conv_groups(name, input, weight);
    const dims<2> windows = window.count(name, input, weight);
    offset_groups = offset[1] / (2 * taps());
    if (offset_groups == 0 || input[1] % offset_groups != 0 ||
        offset != dims<4>{input[0], offset_groups * 2 * taps(), windows[0], windows[1]}) {
      fail(name, "offset",
           join("shape (", input[0], ", G * ", 2 * taps(), ", ", windows[0], ", ", windows[1],
                "), where G divides the ", input[1], " channels"),
           offset);
    }
  }

  STRIDA_HOST_DEVICE int64_t taps() const { return weight[2] * weight[3]; }
  STRIDA_HOST_DEVICE int64_t filters_in_group() const { return weight[0] / groups; }
  STRIDA_HOST_DEVICE int64_t channels_in_offset_group() const { return input[1] / offset_groups; }
  dims<3> positions() const { return {output[0], output[2], output[3]}; }
  dims<4> shape_for_each_tap(int64_t values) const {
    return {output[0], offset_groups * taps() * values, output[2], output[3]};
  }

  /// Where a tap lies for output (0, 0).
  STRIDA_HOST_DEVICE dims<2> start_of(int64_t tap) const {
    return {tap / weight[3] * dilation[0] - padding[0], tap % weight[3] * dilation[1] - padding[1]};
  }

  /// A point at exactly -1 may have a pixel, with no weight but with a derivative. A
  /// NaN offset gives no pixel and NaN weights, so that a model that has diverged shows it.
  template <class Real>
  STRIDA_HOST_DEVICE STRIDA_INLINE deformed_point<Real> point(const dims<2>& start, int64_t row,
                                                              int64_t col, Real dy, Real dx) const {
    if (assumes_no_nan && !(is_finite(dy) && is_finite(dx))) return {};
    const Real y = static_cast<Real>(start[0] + row * stride[0]) + dy;
    const Real x = static_cast<Real>(start[1] + col * stride[1]) + dx;
    // The number just above -1 leaves that out.
    const auto least =
        static_cast<Real>(takes_minus_one ? -1 : -1 + (sizeof(Real) == 4 ? 0x1p-24 : 0x1p-53));
    if (!(y >= least && y < static_cast<Real>(input[2]) && x >= least &&
          x < static_cast<Real>(input[3]))) {
      const Real share = y != y || x != x ? y + x : 0;
      return {.down = share, .right = share};
    }
    const int32_t top = y < 0 ? -1 : static_cast<int32_t>(y);
    const int32_t left = x < 0 ? -1 : static_cast<int32_t>(x);
    return {top, left, y - static_cast<Real>(top), x - static_cast<Real>(left)};
  }

  /// A corner's row-major number among the pixels of all the images, or -1.
  template <class Real>
  STRIDA_HOST_DEVICE STRIDA_INLINE int64_t pixel(int64_t image, const deformed_point<Real>& at,
                                                 int corner) const {
    const int64_t y = at.y + corner / 2;
    const int64_t x = at.x + corner % 2;
    return y >= 0 && y < input[2] && x >= 0 && x < input[3] ? (image * input[2] + y) * input[3] + x
                                                            : -1;
  }
};

}  // namespace detail

/// Deformable convolution v2 of `input` (N, Cin, H, W) by `weight` (Cout, Cin / groups, kH, kW).
/// For each of G blocks of channels and each tap, `offset` (N, G * 2 * kH * kW, Ho, Wo) moves y and
/// then x, and `mask` (N, G * kH * kW, Ho, Wo) multiplies. The result is (N, Cout, Ho, Wo), and a
/// bias that is added to it fuses.
template <detail::expression Input, detail::expression Offset, detail::expression Mask,
          detail::expression Weight>
auto deform_conv2d(Input&& input, Offset&& offset, Mask&& mask, Weight&& weight,
                   const deform_conv2d_options& options = {}) {
  static_assert(detail::rank_of<Input> == 4 && detail::rank_of<Offset> == 4 &&
                    detail::rank_of<Mask> == 4 && detail::rank_of<Weight> == 4,
                "strida::deform_conv2d: every argument must have 4 axes");
  const auto images = detail::to_node_of_rank<4>(std::forward<Input>(input));
  const auto moves = detail::to_node_of_rank<4>(std::forward<Offset>(offset));
  const auto factors = detail::to_node_of_rank<4>(std::forward<Mask>(mask));
  const auto filters = detail::to_node_of_rank<4>(std::forward<Weight>(weight));
  const detail::deform_conv_op op(images.shape(), moves.shape(), filters.shape(), options);
  detail::check_same_shape(op.name, "mask", factors.shape(), op.shape_for_each_tap(1));
  return detail::make_operation<detail::value_t<Input>,
                                detail::real_t<Input, Offset, Mask, Weight>>(
      op, op.output, images, moves, factors, filters);
}

/// Deformable convolution v1, which has no mask. `input`, `offset`, `weight` and the result are as
/// in v2.
template <detail::expression Input, detail::expression Offset, detail::expression Weight>
auto deform_conv2d(Input&& input, Offset&& offset, Weight&& weight,
                   const deform_conv2d_options& options = {}) {
  auto shape = offset.shape();
  shape[1] /= 2;
  return deform_conv2d(std::forward<Input>(input), std::forward<Offset>(offset), full(shape, 1),
                       std::forward<Weight>(weight), options);
}

}  // namespace strida
