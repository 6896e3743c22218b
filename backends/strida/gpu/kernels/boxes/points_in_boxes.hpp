#pragma once

// The boxes are prepared once. A thread then takes a point, or one pair.

#include <strida/gpu/kernels/boxes/box_iou.hpp>
#include <strida/ops/boxes/points_in_boxes.hpp>

namespace strida::detail::gpu {

template <class Real>
struct point_locator {
  using real = int32_t;

  const Real* points;
  const prepared_box<Real, holding_boxes>* boxes;
  int64_t points_in_cloud;
  int64_t count;

  STRIDA_KERNEL int32_t forward(const dims<3>& at) const {
    const Real* const point = points + 3 * (at[0] * points_in_cloud + at[1]);
    const prepared_box<Real, holding_boxes> box = boxes[at[0] * count + at[2]];
    return formula::contains(box.fields, point[0], point[1], point[2]);
  }

  STRIDA_KERNEL int32_t forward(const dims<2>& at) const {
    for (int32_t box = 0; box < count; ++box) {
      if (forward(dims<3>{at[0], at[1], box}) != 0) return box;
    }
    return -1;
  }
};

}  // namespace strida::detail::gpu
