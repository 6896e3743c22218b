#pragma once

#include <cmath>

#include "cases/case.hpp"

namespace test::cases {

/// The shapes and rois of a call.
struct regions {
  strida::dims<2> bins;
  double scale;
  shape input, out;
  operand rois;

  regions(draw& d, bool position_sensitive, index fields, meaning defined)
      : bins{d.pixels(3, 3), d.pixels(4, 3)},
        scale(d.option({1.0, 0.5, 0.37}, {0.0, -1.0, 1e300, double{NAN}})) {
    const index groups = position_sensitive ? times(bins[0], bins[1]) : 1;
    const index channels = d.extent(position_sensitive ? 3 : 19, position_sensitive ? 6 : 50);
    input = {d.extent(3, 2), times(channels, groups), d.pixels(14, 40), d.pixels(14, 40)};
    if (groups > 1 && d.breaks()) ++input[1];
    out = {input[0] == 0 ? 0 : d.extent(7, 150), channels, bins[0], bins[1]};

    // Some lie outside the image, and some are inside out or smaller than a pixel.
    array list = d.multiples({out[0], d.agreeing(fields)}, -6, d.is_large() ? 45 : 22,
                             d.rng.among({0.5, 0x1p-12}));
    const index rows = std::ssize(list.values) / list.shape[1];
    for (index k = 0; k < rows; ++k) {
      list(k, 0) = d.found.giant ? 0 : static_cast<double>(d.rng.between(0, input[0] - 1));
      for (int axis = 1; axis <= 2 && fields == 5 && k % 4 != 3 && !d.found.invalid; ++axis) {
        if (list(k, axis) > list(k, axis + 2)) std::swap(list(k, axis), list(k, axis + 2));
      }
    }
    if (rows > 0 && channels > 0 && d.has_bad_value()) {
      list(d.rng.between(0, rows - 1), 0) = d.rng.among<double>(
          {-1, 0.5, static_cast<double>(input[0]), NAN, INFINITY, 0x1p32, -3e38});
    }
    rois = {d.spoiled(std::move(list), defined, 1)};
  }
};

/// `each` rois in each image of `side` x `side` pixels, 32 to 532 pixels a side.
inline sample random_rois(index images, index each, float side, bool rotated = false) {
  return uncounted(table({images * each, rotated ? 6 : 5}, [=](index roi) -> std::vector<float> {
    const index number = roi / each;
    const auto image = static_cast<float>(number);
    const float width = uniform(32, 532), height = uniform(32, 532);
    const float x = uniform(0, side - width), y = uniform(0, side - height);
    if (!rotated) return {image, x, y, x + width, y + height};
    return {image, x + width / 2, y + height / 2, width, height, uniform(-3.1F, 3.1F)};
  }));
}

/// For the ten-times table: `count` rois of 2 to 33 pixels a side, all over `x`, pooled to 7 x 7.
inline job small_rois(const shape& x, index count, index channels, const runner& run,
                      bool rotated = false) {
  const sample rois = table({count, rotated ? 6 : 5}, [=](index roi) -> std::vector<float> {
    const index number = roi * x[0] / count;
    const auto image = static_cast<float>(number);
    const float left = uniform(0, x[3] - 33), top = uniform(0, x[2] - 33);
    if (!rotated) return {image, left, top, left + uniform(2, 33), top + uniform(2, 33)};
    return {image, left, top, uniform(2, 33), uniform(2, 33), uniform(-3, 3)};
  });
  return {{differentiable(random_values(x)), rois}, {random_values({count, channels, 7, 7})}, run};
}

/// R-FCN's head: `each` rois in each of 4 images of 1344 x 1344 pixels. calling(scale) is the call.
template <class T>
job rfcn_head(index each, bool nhwc, const std::function<runner(double)>& calling) {
  const shape x{4, fit(22) * 49, fit(84), fit(84)};
  return {{differentiable(images<T>(x, nhwc)), random_rois(4, each, 1344)},
          {random_values<T>({4 * each, fit(22), 7, 7})},
          calling(static_cast<double>(x[3]) / 1344),
          label_of(tuple_of(x), each)};
}

}  // namespace test::cases
