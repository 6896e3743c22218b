#pragma once

// How a search reads its points, so that neighbouring lanes read neighbouring ones.

#include <strida/gpu/engine/runs.hpp>
#include <strida/ops/points/searches.hpp>

namespace strida::detail::gpu {

template <class Real>
struct transpose_points_body {
  cloud_list<Real> clouds;
  Real* columns;

  STRIDA_KERNEL void operator()(int64_t i) const {
    columns[i] = clouds.point(i % clouds.rows)[i / clouds.rows];
  }
};

/// Points in space stay as they lie. Others are copied, an axis at a time.
template <class Real>
class point_columns {
 public:
  /// A point that others are measured from. One in space is held in registers.
  struct origin {
    registers<Real, 3> xyz;
    const Real* coordinates;
  };

  template <class Gpu>
  point_columns(context<Gpu>& ctx, const cloud_list<Real>& clouds, bool is_read = true)
      : data_(clouds.xyz), rows_(clouds.rows), width_(clouds.width) {
    if (width_ == 3 || !is_read) return;
    Real* const columns = ctx.memory.template take<Real>(rows_ * width_);
    ctx.for_each_index(rows_ * width_, transpose_points_body<Real>{clouds, columns});
    data_ = columns;
  }

  STRIDA_KERNEL origin at(const Real* point) const {
    if (width_ != 3) return {{}, point};
    return {{point[0], point[1], point[2]}, point};
  }

  STRIDA_KERNEL Real squared_distance(int64_t row, const origin& from) const {
    if (width_ == 3) {
      const Real* const point = data_ + 3 * row;
      return formula::squared_length(point[0] - from.xyz[0], point[1] - from.xyz[1],
                                     point[2] - from.xyz[2]);
    }
    Real sum = 0;
    for (int64_t axis = 0; axis < width_; ++axis)
      sum = formula::plus_square(sum, data_[axis * rows_ + row] - from.coordinates[axis]);
    return sum;
  }

 private:
  const Real* data_;
  int64_t rows_;
  int64_t width_;
};

}  // namespace strida::detail::gpu
