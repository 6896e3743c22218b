#pragma once

// The boxes are prepared once. A thread then takes a point, or one pair.

#include <strida/gpu/kernels/boxes/box_iou.hpp>
#include <strida/ops/boxes/box_map.hpp>

namespace strida::detail::gpu {

/// The boxes of all the clouds in turn.
template <class Real, class Gpu, class Boxes>
const prepared_box<Real, holding_boxes>* prepare_holders(context<Gpu>& ctx, holding_boxes kind,
                                                         Boxes& boxes) {
  const dims<3> shape = boxes.shape();
  const auto rows = dense_view<typename Gpu::space>(dense_values<Real>(ctx, boxes),
                                                    dims<2>{shape[0] * shape[1], shape[2]});
  return prepare_boxes<Real>(ctx, kind, rows, rows.slice(0, 0, 0));
}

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

template <class Real>
struct list_cells_body {
  point_locator<Real> given;
  dims<3> cells;
  const int32_t* begin;
  int32_t* out;

  STRIDA_KERNEL void operator()(int64_t row) const {
    cell_lister<Real> found(cells, given.points, begin, out, row);
    const int64_t first = row / given.points_in_cloud * given.count;
    for (int64_t number = first; number < first + given.count && found.has_room(); ++number) {
      const prepared_box<Real, holding_boxes> box = given.boxes[number];
      found.offer(box.fields, number);
    }
  }
};

}  // namespace strida::detail::gpu
