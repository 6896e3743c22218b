#pragma once

#include <cstdint>
#include <strida/expr/operator.hpp>
#include <strida/ops/pooling/window.hpp>
#include <utility>

namespace strida {

/// The options of `avg_pool2d`. A size is one number, or one for the height and one for the width.
struct avg_pool2d_options {
  detail::axis_sizes<2> kernel_size = 0;  ///< of a window; it must be given
  detail::axis_sizes<2> stride = 0;       ///< 0: the kernel's size
  detail::axis_sizes<2> padding = 0;      ///< on each side, and at most half the kernel
  bool ceil_mode = false;                 ///< whether a last window may run past the padding
  bool count_include_pad = true;          ///< whether the padding's zeros count in a mean
  std::int64_t divisor_override = 0;      ///< unless it is 0, it divides every sum
};

namespace detail {

template <class Real>
struct avg_pool2d_op : operator_base<schedule::generic> {
  using real = Real;
  static constexpr const char* name = "avg_pool2d";
  static constexpr int independent_axes = 2;
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }

  pool_window window;
  dims<2> counted_padding;
  int64_t divisor_override;

  template <class X>
  STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const X& x) const {
    Real sum = 0;
    window.for_each_pixel(at, x.shape(), [&](const dims<4>& pixel) { sum += x[pixel]; });
    return sum / divisor(at, x.shape());
  }

  template <class X, class Gradient>
  STRIDA_HOST_DEVICE void backward(const dims<4>& at, Real upstream, const X& x,
                                   const Gradient& gradient) const {
    const Real share = upstream / divisor(at, x.shape());
    window.for_each_pixel(at, x.shape(), [&](const dims<4>& pixel) { gradient.add(pixel, share); });
  }

  STRIDA_HOST_DEVICE Real divisor(const dims<4>& at, const dims<4>& input) const {
    const pixel_range rows = window.covered(0, at[2], input[2], counted_padding[0]);
    const pixel_range cols = window.covered(1, at[3], input[3], counted_padding[1]);
    const int64_t count = (rows.end - rows.first) * (cols.end - cols.first);
    return static_cast<Real>(divisor_override != 0 ? divisor_override : count);
  }
};

}  // namespace detail

/// The mean of each window of `x` (N, C, H, W), as `torch.nn.functional.avg_pool2d` gives it. The
/// result is (N, C, rows of windows, columns of windows), in the type of `x`.
template <detail::expression X>
auto avg_pool2d(X&& x, const avg_pool2d_options& options) {
  static_assert(detail::rank_of<X> == 4, "strida::avg_pool2d: the input must be (N, C, H, W)");
  using op = detail::avg_pool2d_op<detail::real_t<X>>;
  const auto node = detail::to_node_of_rank<4>(std::forward<X>(x));
  const auto window = detail::checked_window(
      op::name, node.shape(), {options.kernel_size, options.stride, options.padding});
  const dims<2> counted_padding = options.count_include_pad ? window.padding : dims<2>{};
  return detail::make_operation<detail::value_t<X>, typename op::real>(
      op{{}, window, counted_padding, options.divisor_override},
      window.result_shape(op::name, node.shape(), options.ceil_mode), node);
}

}  // namespace strida
