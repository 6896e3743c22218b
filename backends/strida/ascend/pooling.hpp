#pragma once

#include <strida/ascend/executor.hpp>
#include <strida/ops/pooling/avg_pool2d.hpp>
#include <strida/ops/pooling/max_pool2d.hpp>

namespace strida::detail::ascend {

template <class Real>
operand computed(const max_pool2d_op<Real>& op, const operand& result, const operand& x) {
  const auto& [size, stride, padding] = op.window;
  launch(x, &cann::aclnnMaxPool, x.array, int_array{extents_of(size)},
         int_array{extents_of(stride)}, int64_t{0}, int_array{extents_of(padding)},
         int_array{{1, 1}}, int64_t{0}, result.array);
  return result;
}

/// CANN does not say which of equal maxima gets the gradient. So each tap in turn takes what is
/// left: from the last to the first where it is NaN, and then from the first where it is greatest.
template <class Real>
void differentiated(const max_pool2d_op<Real>& op, const gradients& wanted, const operand& upstream,
                    const operand& x) {
  const pool_window& window = op.window;
  if (product(window.size) > 256) throw obstacle("it takes windows of at most 256 pixels");
  const operand greatest = computed(op, x.room(upstream.array.shape), x);
  const operand left = x.room(upstream.array.shape);
  const operand d_x = wanted[0].value();
  store(left, upstream);
  store(d_x, 0);
  for (int64_t turn = -product(window.size); turn < product(window.size); ++turn) {
    const dims<2> tap = unravel(turn < 0 ? -turn - 1 : turn, window.size);
    operand maxima = greatest, rest = left, pixels = x, d_pixels = d_x;
    for (int axis = 0; axis < 2; ++axis) {
      // The windows whose tap lies in the image.
      const int64_t start = tap[axis] - window.padding[axis], stride = window.stride[axis];
      const int64_t first = ceil_div(std::max<int64_t>(-start, 0), stride);
      const int64_t end = ceil_div(std::max<int64_t>(x.extent(2 + axis) - start, 0), stride);
      const int64_t count = std::max<int64_t>(std::min(end, left.extent(2 + axis)) - first, 0);
      for (operand* windows : {&maxima, &rest}) *windows = windows->slice(2 + axis, first, count);
      for (operand* image : {&pixels, &d_pixels})
        *image = image->slice(2 + axis, start + first * stride, count, stride);
    }
    if (pixels.array.size() == 0) continue;
    const operand wins = turn < 0 ? pixels != pixels : pixels == maxima;
    lower(fn::add{}, d_pixels.array, d_pixels, select(wins, rest, 0));
    select(wins, 0, rest, rest.array);
  }
}

/// Launches either pass of a mean: `arrays` come before the options, and `result` after them.
template <class Kernel, class Real, class... Arrays>
void launch_averaging(Kernel cann::*pass, const avg_pool2d_op<Real>& op, const operand& x,
                      const operand& means, const operand& result, const Arrays&... arrays) {
  const auto& [size, stride, padding] = op.window;
  const bool ceil_mode =
      pooled_shape<extents>(x.array.shape, size, stride, padding, false) != means.array.shape;
  launch(x, pass, arrays.array..., int_array{extents_of(size)}, int_array{extents_of(stride)},
         int_array{extents_of(padding)}, ceil_mode, op.counted_padding == padding,
         op.divisor_override, cube_math::keep_type, result.array);
}

template <class Real>
operand computed(const avg_pool2d_op<Real>& op, const operand& result, const operand& x) {
  launch_averaging(&cann::aclnnAvgPool2d, op, x, result, result, x);
  return result;
}

template <class Real>
void differentiated(const avg_pool2d_op<Real>& op, const gradients& wanted, const operand& upstream,
                    const operand& x) {
  launch_averaging(&cann::aclnnAvgPool2dBackward, op, x, upstream, wanted[0].value(), upstream, x);
}

}  // namespace strida::detail::ascend
