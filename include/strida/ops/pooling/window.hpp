#pragma once

// The window that a pool slides over (N, C, H, W), by PyTorch's rules.

#include <algorithm>
#include <strida/core/scalar_math.hpp>
#include <strida/ops/checks.hpp>

namespace strida::detail {

/// The shape rule of every pool. `ceil_mode` keeps a last window that runs past the padding, if it
/// starts before the input's end.
template <class Shape>
Shape pooled_shape(const auto& input, const auto& size, const auto& stride, const auto& padding,
                   bool ceil_mode) {
  const auto windows = [&](int axis) {
    using std::min;
    const auto overhang = ceil_mode ? min(stride[axis], size[axis] - padding[axis]) - 1 : 0;
    return (input[2 + axis] + 2 * padding[axis] + overhang - size[axis] + stride[axis]) /
           stride[axis];
  };
  return {input[0], input[1], windows(0), windows(1)};
}

/// The rows or columns from `first` up to `end`.
struct pixel_range {
  int64_t first;
  int64_t end;
};

struct pool_window {
  dims<2> size;
  dims<2> stride;
  dims<2> padding;

  /// What window number `at` along `axis` covers of an input of this extent, and of `margin` pixels
  /// on both sides of it.
  STRIDA_HOST_DEVICE pixel_range covered(int axis, int64_t at, int64_t extent,
                                         int64_t margin = 0) const {
    const int64_t start = at * stride[axis] - padding[axis];
    return {formula::greater(start, -margin), formula::lesser(start + size[axis], extent + margin)};
  }

  /// Calls visit(position) for each pixel of the input under the result's element `at`, row by row.
  template <class Visit>
  STRIDA_HOST_DEVICE STRIDA_INLINE void for_each_pixel(dims<4> at, const dims<4>& input,
                                                       const Visit& visit) const {
    const pixel_range rows = covered(0, at[2], input[2]);
    const pixel_range cols = covered(1, at[3], input[3]);
    for (at[2] = rows.first; at[2] < rows.end; ++at[2]) {
      for (at[3] = cols.first; at[3] < cols.end; ++at[3]) visit(at);
    }
  }

  dims<4> result_shape(const char* operation, const dims<4>& input, bool ceil_mode) const {
    const auto shape = pooled_shape<dims<4>>(input, size, stride, padding, ceil_mode);
    if (shape[2] < 1 || shape[3] < 1)
      fail(operation, "input", join("room for the kernel ", size), input);
    return shape;
  }
};

/// A stride of 0 becomes the kernel's size.
inline pool_window checked_window(const char* operation, const dims<4>& input, pool_window window) {
  auto& [size, stride, padding] = window;
  check_has_pixels(operation, input);
  check_at_least(operation, "kernel_size", size, 1);
  check_at_least(operation, "stride", stride, 0);
  check_shape(operation, "kernel_size", size, 1 << 20);
  for (int axis = 0; axis < 2; ++axis) {
    if (padding[axis] < 0 || padding[axis] > size[axis] / 2)
      fail(operation, "padding", join("from 0 to half of the kernel ", size), padding);
    // Any stride past the input's end leaves one window, and this one cannot overflow.
    stride[axis] =
        stride[axis] == 0 ? size[axis] : std::min(stride[axis], input[2 + axis] + size[axis]);
  }
  return window;
}

}  // namespace strida::detail
