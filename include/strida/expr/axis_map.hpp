#pragma once

#include <cstdlib>
#include <strida/core/view.hpp>

namespace strida::detail {

/// Where each position of a result with `To` axes lies in a source with `From` axes. Slices,
/// permutations and new axes of extent 1 are all maps, and broadcasting is not. No two positions
/// share an element, unless the map `Overlaps`, as sliding windows do.
template <int To, int From, bool Overlaps = false>
struct axis_map {
  /// A step along an axis of the result is `step` along the source's axis `follows`, if it has one.
  struct result_axis {
    int follows = -1;
    int64_t step = 0;
  };

  dims<To> shape;
  dims<From> start = {};  ///< where the result's first element lies
  result_axis axes[To > 0 ? To : 1] = {};

  template <class T, class Space>
  view<T, To, Space> operator()(const view<T, From, Space>& array) const {
    dims<To> strides;
    for (int axis = 0; axis < To; ++axis) {
      if (axes[axis].follows >= 0 && shape[axis] > 1)
        strides[axis] = axes[axis].step * array.stride(axes[axis].follows);
    }
    const bool empty = product(shape) == 0 || array.size() == 0;
    return {{}, array.data() + (empty ? 0 : dot(start, array.strides())), shape, strides};
  }

  /// The same map for an operand that is broadcast to the source. It stays broadcast.
  template <int Rank>
  axis_map<To, Rank, Overlaps> for_operand(const dims<Rank>& operand) const {
    axis_map<To, Rank, Overlaps> result;
    for (int axis = 0; axis < Rank; ++axis)
      result.start[axis] = operand[axis] == 1 ? 0 : start[axis + From - Rank];
    for (int axis = 0; axis < To; ++axis) {
      const int own = axes[axis].follows - (From - Rank);
      const bool varies = own >= 0 && operand[own] != 1;
      result.shape[axis] = varies ? shape[axis] : 1;
      if (varies) result.axes[axis] = {own, axes[axis].step};
    }
    return result;
  }

  /// The extents of the axes that must be taken an index at a time, and 1 for the others, so that
  /// no two positions of one turn share an element. Of two that cross, the longer stays whole.
  dims<To> turns() const {
    dims<To> counts;
    for (int axis = 0; axis < To; ++axis) {
      int sharing = 0;
      bool is_longest = true;
      bool crosses = false;
      for (int other = 0; other < To; ++other) {
        if (other == axis || shape[other] == 1 || axes[other].follows != axes[axis].follows)
          continue;
        const int64_t mine = std::abs(axes[axis].step), theirs = std::abs(axes[other].step);
        crosses = ++sharing > 1 || (mine < theirs * shape[other] && theirs < mine * shape[axis]);
        if (shape[other] > shape[axis] || (shape[other] == shape[axis] && other < axis))
          is_longest = false;
      }
      counts[axis] = crosses && !is_longest ? shape[axis] : 1;
    }
    return counts;
  }

  /// This map, of a source that is itself the result of `inner`.
  template <int Rank, bool InnerOverlaps>
  auto after(const axis_map<From, Rank, InnerOverlaps>& inner) const {
    axis_map<To, Rank, Overlaps || InnerOverlaps> result{shape, inner.start};
    for (int axis = 0; axis < From; ++axis) {
      const auto& first = inner.axes[axis];
      if (first.follows >= 0) result.start[first.follows] += first.step * start[axis];
    }
    for (int axis = 0; axis < To; ++axis) {
      if (axes[axis].follows < 0) continue;
      const auto& first = inner.axes[axes[axis].follows];
      result.axes[axis] = {first.follows, first.step * axes[axis].step};
    }
    return result;
  }
};

/// The source's axes in order, with a new axis of extent 1 at each set bit of `new_axes`.
template <int To, int From>
axis_map<To, From> insert_axes(const dims<From>& shape, unsigned new_axes) {
  axis_map<To, From> map;
  for (int to = 0, from = 0; to < To; ++to) {
    const bool is_new = (new_axes >> to & 1U) != 0;
    map.shape[to] = is_new ? 1 : shape[from];
    if (!is_new) map.axes[to] = {from++, 1};
  }
  return map;
}

/// `count` indices along `axis`, `step` apart.
template <int Rank>
axis_map<Rank, Rank> along_axis(const dims<Rank>& shape, int axis, int64_t start, int64_t count,
                                int64_t step = 1) {
  axis_map<Rank, Rank> map = insert_axes<Rank>(shape, 0);
  map.shape[axis] = count;
  map.start[axis] = start;
  map.axes[axis].step = count > 1 ? step : 1;
  return map;
}

/// The box of `shape` that begins at `origin`.
template <int Rank>
axis_map<Rank, Rank> box_at(const dims<Rank>& origin, const dims<Rank>& shape) {
  axis_map<Rank, Rank> map = insert_axes<Rank>(shape, 0);
  map.start = origin;
  return map;
}

}  // namespace strida::detail
