#pragma once

#include <strida/expr/custom.hpp>
#include <strida/ops/checks.hpp>
#include <utility>

namespace strida {

struct max_pool2d_options {
  detail::height_and_width kernel_size = 0;
  detail::height_and_width stride = 0;  ///< 0: the kernel's size
  detail::height_and_width padding = 0;
};

namespace detail {

struct pool_window {
  dims<2> size;
  dims<2> stride;
  dims<2> padding;
};

template <class Real>
struct max_pool2d_op : tuned_operator {
  using real = Real;
  static constexpr const char* name = "max_pool2d";
  static constexpr int independent_axes = 2;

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
    int64_t end[2];
    STRIDA_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t start = at[2 + axis] * window.stride[axis] - window.padding[axis];
      at[2 + axis] = formula::greater<int64_t>(start, 0);
      end[axis] = formula::lesser(start + window.size[axis], x.shape()[2 + axis]);
    }
    const dims<4> first = at;
    Real best = -infinity<Real>;
    for (int64_t row = first[2]; row < end[0]; ++row) {
      for (int64_t col = first[3]; col < end[1]; ++col) {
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

/// PyTorch's, on (N, C, H, W). A heat map's peaks are `x == max_pool2d(x, {3, 1, 1})`.
template <detail::expression X>
auto max_pool2d(X&& x, const max_pool2d_options& options) {
  static_assert(detail::rank_of<X> == 4, "strida::max_pool2d: the input must be (N, C, H, W)");
  using real = detail::real_t<X>;
  detail::max_pool2d_op<real> op{{}, {options.kernel_size, options.stride, options.padding}};
  auto& [size, stride, padding] = op.window;
  const auto node = detail::to_node_of_rank<4>(std::forward<X>(x));
  dims<4> shape = node.shape();
  detail::check_has_pixels(op.name, shape);
  detail::check_at_least(op.name, "kernel_size", size, 1);
  detail::check_at_least(op.name, "stride", stride, 0);
  detail::check_shape(op.name, "kernel_size", size, 1 << 20);
  for (int axis = 0; axis < 2; ++axis) {
    if (stride[axis] == 0) stride[axis] = size[axis];
    if (padding[axis] < 0 || padding[axis] > size[axis] / 2)
      detail::fail(op.name, "padding", detail::join("from 0 to half of the kernel ", size),
                   padding);
    const std::int64_t room = shape[2 + axis] + 2 * padding[axis] - size[axis];
    if (room < 0)
      detail::fail(op.name, "input", detail::join("room for the kernel ", size), node.shape());
    shape[2 + axis] = room / stride[axis] + 1;
  }
  return detail::make_operation<detail::value_t<X>, real>(op, shape, node);
}

}  // namespace strida
