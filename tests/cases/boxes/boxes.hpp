#pragma once

#include <cmath>

#include "cases/case.hpp"

namespace test::cases {

/// A dual number's slope is NaN whenever a value beside it is, so it cannot judge the kernel's.
inline array where_finite(array gradient) {
  for (double& value : gradient.values) value = std::isfinite(value) ? value : unspecified;
  return gradient;
}

/// Upright boxes of 4 fields, rotated ones of 5, solid ones of 7, or centres of 2. Upright ones
/// have many tied edges. Some boxes are flat or inside out.
inline array boxes_of(draw& d, index count, index fields) {
  const double reach = d.is_large() || (d.is_wide() && fields > 4) ? 200 : 12;
  array boxes = d.multiples({count, d.agreeing(fields)}, 0, reach, fields > 4 ? 0x1p-10 : 1);
  const int axes = fields == 7 ? 3 : 2;
  for (index i = 0; i < count && fields > 2 && !boxes.values.empty() && !d.found.invalid; ++i) {
    if (fields == 7) boxes(i, 2) = std::round(d.rng.uniform(0, 4));
    for (int axis = 0; axis < axes; ++axis)
      boxes(i, axis + axes) =
          (fields == 4 ? boxes(i, axis) : 0) + std::round(d.rng.uniform(-1, 12));
  }
  return d.spoiled(std::move(boxes), meaning::only_non_finite);
}

inline bool are_finite(const array& values) {
  return std::ranges::all_of(values.values, [](double value) { return std::isfinite(value); });
}

/// The fields of an upright, rotated or solid box, or of its centre.
inline std::vector<float> box_at(index fields, float x, float y, float width, float height,
                                 float turn) {
  if (fields == 2) return {x, y};
  if (fields == 4) return {x, y, x + width, y + height};
  if (fields == 5) return {x, y, width, height, turn};
  return {x, y, 0, width, height, 1, turn};
}

/// Boxes of `least` to `most` pixels a side, within `reach` of the origin, and `rows` times that in
/// y.
inline sample scattered_boxes(index count, index fields, float reach, float least = 10,
                              float most = 70, float rows = 1) {
  return table({count, fields}, [=](index) {
    const float x = uniform(0, reach), y = uniform(0, rows * reach);
    const float width = uniform(least, most), height = uniform(least, most);
    return box_at(fields, x, y, width, height, fields > 4 ? uniform(-3.1F, 3.1F) : 0);
  });
}

}  // namespace test::cases
