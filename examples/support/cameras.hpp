#pragma once

// Two jobs on camera images, for any executor. bench/peers/tensor_cases.py times them.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <strida/expr.hpp>
#include <strida/ops/resizing/interpolate.hpp>

namespace example {

/// The height and width to which an image is scaled, to fit a square.
inline strida::dims<2> fitted(std::int64_t height, std::int64_t width, std::int64_t side) {
  const double scale = static_cast<double>(side) / static_cast<double>(std::max(height, width));
  const auto scaled = [&](std::int64_t extent) {
    return std::max<std::int64_t>(std::lrint(static_cast<double>(extent) * scale), 1);
  };
  return {scaled(height), scaled(width)};
}

/// (1, 3, side, side): an NV12 frame as RGB, scaled to fit on grey, less `mean` and times `gain`.
/// The planes are `luma` (H, W) and `chroma` (H / 2, W / 2, 2), in BT.601's limited range. They are
/// resized first, so nothing has the frame's size, and each is resized once, though three colours
/// read it.
template <class Luma, class Chroma, class Channels>
auto letterboxed_nv12(const Luma& luma, const Chroma& chroma, std::int64_t side,
                      const Channels& mean, const Channels& gain) {
  const strida::dims<2> size = fitted(luma.extent(0), luma.extent(1), side);
  const auto resized = [&](const auto& planes) {
    return strida::cast<float>(
        strida::interpolate(unsqueeze(planes, 0), {size, strida::resize_mode::bilinear}));
  };
  const auto y = 1.164384F * (resized(unsqueeze(luma, 0)) - 16);
  const auto uv = resized(permute(chroma, {2, 0, 1})) - 128;
  const auto u = slice(uv, 1, 0, 1), v = slice(uv, 1, 1, 2);
  const auto rgb =
      concat(1, y + 1.596027F * v, y - 0.391762F * u - 0.812968F * v, y + 2.017232F * u);
  const std::int64_t rows = side - size[0], cols = side - size[1];
  return (pad(clamp(rgb, 0, 255), {0, 0, rows / 2, cols / 2},
              {0, 0, rows - rows / 2, cols - cols / 2}, 114) -
          mean) *
         gain;
}

/// (disparities, H, W): the mean distance from each pixel of `left` (C, H, W) to the pixel of
/// `right` that lies that many further left, which is 0 outside.
template <class Left, class Right>
auto cost_volume(const Left& left, const Right& right, std::int64_t disparities) {
  const auto shifted =
      flip(sliding_windows(pad(right, {0, 0, disparities - 1}, {0, 0, 0}), 2, disparities), -1);
  return mean(abs(left - moveaxis(shifted, -1, 0)), 1);
}

}  // namespace example
