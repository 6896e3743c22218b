#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/pooling/window.hpp>
#include <utility>

namespace strida {

/// The options of `max_pool2d`. Each is one number, or one for the height and one for the width.
struct max_pool2d_options {
  detail::axis_sizes<2> kernel_size = 0;  ///< of a window; it must be given
  detail::axis_sizes<2> stride = 0;       ///< 0: the kernel's size
  detail::axis_sizes<2> padding = 0;      ///< on each side, and at most half the kernel
};

namespace detail {

template <class Real>
struct max_pool2d_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "max_pool2d";
  static constexpr int independent_axes = 2;
  static constexpr bool fuses_upstream = true;

  pool_window window;

  template <class X>
  STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const X& x) const {
    return x[winner(at, x)];
  }

  template <class X, class Gradient>
  STRIDA_HOST_DEVICE void backward(const dims<4>& at, Real upstream, const X& x,
                                   const Gradient& gradient) const {
    gradient.add(winner(at, x), upstream);
  }

  /// As in PyTorch: the first maximum, or the last NaN.
  template <class X>
  STRIDA_HOST_DEVICE dims<4> winner(dims<4> at, const X& x) const {
    const pixel_range rows = window.covered(0, at[2], x.extent(2));
    const pixel_range cols = window.covered(1, at[3], x.extent(3));
    at[2] = rows.first;
    at[3] = cols.first;
    Real best = -infinity<Real>;
    for (int64_t row = rows.first; row < rows.end; ++row) {
      for (int64_t col = cols.first; col < cols.end; ++col) {
        const Real value = x(at[0], at[1], row, col);
        const bool wins = value > best || value != value;
        best = wins ? value : best;
        at[2] = wins ? row : at[2];
        at[3] = wins ? col : at[3];
      }
    }
    return at;
  }
};

}  // namespace detail

/// The greatest value in each window of `x` (N, C, H, W), as `torch.nn.functional.max_pool2d` gives
/// it. A heat map's peaks are `x == max_pool2d(x, {3, 1, 1})`.
template <detail::expression X>
auto max_pool2d(X&& x, const max_pool2d_options& options) {
  static_assert(detail::rank_of<X> == 4, "strida::max_pool2d: the input must be (N, C, H, W)");
  using op = detail::max_pool2d_op<detail::real_t<X>>;
  const auto node = detail::to_node_of_rank<4>(std::forward<X>(x));
  const auto window = detail::checked_window(
      op::name, node.shape(), {options.kernel_size, options.stride, options.padding});
  return detail::make_operation<detail::value_t<X>, typename op::real>(
      op{{}, window}, window.result_shape(op::name, node.shape(), false), node);
}

}  // namespace strida
