#pragma once

// The checks that the convolutions share.

#include <algorithm>
#include <strida/ops/checks.hpp>

namespace strida::detail {

/// Pixel numbers are exact floats up to here, and their products far from overflow.
inline constexpr int64_t max_conv_extent = 1 << 24;

inline void check_conv_range(const char* name, const char* argument, const dims<2>& values,
                             int64_t least) {
  if (std::min(values[0], values[1]) < least || std::max(values[0], values[1]) > max_conv_extent)
    fail(name, argument, join("values from ", least, " to 2^24"), values);
}

/// How a kernel's taps move over an image.
struct conv_window {
  dims<2> stride;
  dims<2> padding;  ///< before the image; in a phase of a transposed one, it may be negative
  dims<2> dilation;

  void check(const char* name, const dims<4>& input, const dims<4>& weight) const {
    check_has_pixels(name, input);
    check_conv_range(name, "input's height and width", {input[2], input[3]}, 1);
    check_conv_range(name, "weight's height and width", {weight[2], weight[3]}, 1);
    check_conv_range(name, "stride", stride, 1);
    check_conv_range(name, "padding", padding, 0);
    check_conv_range(name, "dilation", dilation, 1);
  }

  /// The rows and the columns of windows.
  dims<2> count(const char* name, const dims<4>& input, const dims<4>& weight) const {
    dims<2> windows;
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t room =
          input[2 + axis] + 2 * padding[axis] - dilation[axis] * (weight[2 + axis] - 1) - 1;
      if (room < 0) fail(name, "weight", join("a window within the padded input ", input), weight);
      windows[axis] = room / stride[axis] + 1;
    }
    return windows;
  }

  /// The input's row or column under a tap of a window.
  STRIDA_HOST_DEVICE int64_t source(int axis, int64_t window, int64_t tap) const {
    return window * stride[axis] - padding[axis] + tap * dilation[axis];
  }
};

inline int64_t conv_groups(const char* name, const dims<4>& input, const dims<4>& weight) {
  const int64_t groups = weight[1] > 0 ? input[1] / weight[1] : 0;
  if (groups == 0 || input[1] % weight[1] != 0 || weight[0] % groups != 0) {
    fail(name, "weight",
         join("shape (Cout, ", input[1], " / groups, kH, kW), where the groups divide Cout"),
         weight);
  }
  return groups;
}

}  // namespace strida::detail
