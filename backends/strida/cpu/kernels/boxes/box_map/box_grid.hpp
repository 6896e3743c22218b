#pragma once

// A grid whose cells list the boxes that reach them. It is cut only at boxes' own bounds, so a far
// box costs nothing, and its size follows the number of boxes, whatever their sizes.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <strida/cpu/engine/threads.hpp>
#include <strida/ops/boxes/points_in_boxes.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
class box_grid {
 public:
  using prepared = R[holding_boxes::fields];

  box_grid(context& ctx, const prepared* boxes, int64_t count) : boxes_(boxes), count_(count) {
    double* edges[3];
    double gaps[3];
    for (int axis = 0; axis < 3; ++axis) {
      edges[axis] = ctx.memory.take<double>(2 * count);
      cuts_[axis] = ctx.memory.take<double>(2 * count);
      gaps[axis] = sort_edges(axis, edges[axis]) / 2;
    }
    const int64_t budget = std::min<int64_t>(128 * count + 64, highest<int32_t>);
    int64_t entries = budget + 1;
    for (int64_t step = 1; entries > budget; step *= 2) {
      for (int axis = 0; axis < 3; ++axis) choose_cuts(axis, edges[axis], step, gaps[axis]);
      const double cells =
          1.0 * static_cast<double>(shape_[0] * shape_[1]) * static_cast<double>(shape_[2]);
      if (cells > static_cast<double>(budget)) continue;
      entries = 0;
      for (int64_t number = 0; number < count; ++number) entries += product(reach_of(number).shape);
    }
    begin_ = ctx.memory.take<int32_t>(product(shape_) + 2);
    members_ = ctx.memory.take<int32_t>(entries);
    std::fill_n(begin_, product(shape_) + 2, 0);
    for_each_entry([&](int64_t cell, int32_t) { ++begin_[cell + 2]; });
    std::partial_sum(begin_, begin_ + product(shape_) + 2, begin_);
    for_each_entry([&](int64_t cell, int32_t number) { members_[begin_[cell + 1]++] = number; });
  }

  int64_t cells() const { return product(shape_); }

  STRIDA_INLINE int64_t cell_of(const R* point) const {
    return (place_of(0, point[0]) * shape_[1] + place_of(1, point[1])) * shape_[2] +
           place_of(2, point[2]);
  }

  /// The numbers of the boxes that may hold a point of that cell, ascending.
  STRIDA_INLINE std::span<const int32_t> boxes_in(int64_t cell) const {
    return {members_ + begin_[cell], members_ + begin_[cell + 1]};
  }

 private:
  struct interval {
    double low;
    double high;
  };

  /// It allows for the rounding in `contains`.
  interval bounds_of(int64_t number, int axis) const {
    const prepared& own = boxes_[number];
    interval bounds{own[7], own[8]};
    if (axis < 2) {
      const double half = std::abs(double{own[2]} * own[4 + axis]) +
                          std::abs(double{own[3]} * own[5 - axis]) + 1e-5 * own[2] + 1e-5 * own[3];
      bounds = {own[axis] - half, own[axis] + half};
    }
    if (is_finite(bounds.low) && is_finite(bounds.high)) return bounds;
    return {lowest<double> / 2, highest<double> / 2};
  }

  /// Returns the median of the boxes' extents.
  double sort_edges(int axis, double* edges) const {
    if (count_ == 0) return 0;
    double* const extents = cuts_[axis];
    for (int64_t number = 0; number < count_; ++number) {
      const interval bounds = bounds_of(number, axis);
      edges[2 * number] = bounds.low;
      edges[2 * number + 1] = bounds.high;
      extents[number] = bounds.high - bounds.low;
    }
    std::sort(edges, edges + 2 * count_);
    std::nth_element(extents, extents + count_ / 2, extents + count_);
    return extents[count_ / 2];
  }

  /// Cuts lie at least `step` edges apart, and more than `gap`.
  void choose_cuts(int axis, const double* edges, int64_t step, double gap) {
    int64_t cuts = 0;
    for (int64_t i = step - 1; i < 2 * count_; i += step) {
      if (cuts == 0 || edges[i] - cuts_[axis][cuts - 1] > gap) cuts_[axis][cuts++] = edges[i];
    }
    shape_[axis] = cuts + 1;
  }

  /// The number of cuts up to `x`, by a search that has no branch to mispredict.
  STRIDA_INLINE int64_t place_of(int axis, double x) const {
    int64_t first = 0;
    for (int64_t left = shape_[axis]; left > 1; left -= left / 2)
      first += cuts_[axis][first + left / 2 - 1] <= x ? left / 2 : 0;
    return first;
  }

  box<3> reach_of(int64_t number) const {
    box<3> cells;
    for (int axis = 0; axis < 3; ++axis) {
      const interval bounds = bounds_of(number, axis);
      cells.origin[axis] = place_of(axis, bounds.low);
      cells.shape[axis] =
          std::max(place_of(axis, bounds.high), cells.origin[axis]) - cells.origin[axis] + 1;
    }
    return cells;
  }

  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    const dims<3> steps = row_major(shape_);
    for (int32_t number = 0; number < count_; ++number)
      for_each_position(reach_of(number),
                        [&](const dims<3>& at) { visit(dot(at, steps), number); });
  }

  const prepared* boxes_;
  int64_t count_;
  double* cuts_[3];
  dims<3> shape_;
  int32_t* begin_;
  int32_t* members_;
};

}  // namespace strida::detail::STRIDA_CPU
