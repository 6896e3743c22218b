#pragma once

#include <strida/core/view.hpp>

namespace strida::detail {

/// Where each position of a result with `To` axes lies in a source with `From` axes. No two
/// positions share an element, so slices, permutations and new axes of extent 1 are all maps, and
/// broadcasting is not.
template <int To, int From>
struct axis_map {
  /// The source's index is start + step * position[follows], or just `start`.
  struct source_axis {
    int follows = -1;
    int64_t start = 0;
    int64_t step = 0;
  };

  dims<To> shape;
  source_axis source[From > 0 ? From : 1];

  template <class T, class Space>
  view<T, To, Space> operator()(const view<T, From, Space>& array) const {
    dims<To> strides;
    int64_t offset = 0;
    for (int axis = 0; axis < From; ++axis) {
      const source_axis& from = source[axis];
      offset += from.start * array.stride(axis);
      if (from.follows >= 0 && shape[from.follows] > 1)
        strides[from.follows] = from.step * array.stride(axis);
    }
    const bool empty = product(shape) == 0 || array.size() == 0;
    return {{}, array.data() + (empty ? 0 : offset), shape, strides};
  }

  /// The same map for an operand that is broadcast to the source. It stays broadcast.
  template <int Rank>
  axis_map<To, Rank> for_operand(const dims<Rank>& operand) const {
    axis_map<To, Rank> result;
    for (int axis = 0; axis < To; ++axis) result.shape[axis] = 1;
    for (int axis = 0; axis < Rank; ++axis) {
      if (operand[axis] == 1) continue;
      const source_axis& from = source[axis + From - Rank];
      result.source[axis] = {from.follows, from.start, from.step};
      if (from.follows >= 0) result.shape[from.follows] = shape[from.follows];
    }
    return result;
  }

  /// This map, of a source that is itself the result of `inner`.
  template <int Rank>
  axis_map<To, Rank> after(const axis_map<From, Rank>& inner) const {
    axis_map<To, Rank> result{shape, {}};
    for (int axis = 0; axis < Rank; ++axis) {
      const auto& first = inner.source[axis];
      const source_axis second = first.follows >= 0 ? source[first.follows] : source_axis{};
      result.source[axis] = {second.follows, first.start + first.step * second.start,
                             first.step * second.step};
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
    if (!is_new) map.source[from++] = {to, 0, 1};
  }
  return map;
}

/// `count` indices along `axis`, `step` apart.
template <int Rank>
axis_map<Rank, Rank> along_axis(const dims<Rank>& shape, int axis, int64_t start, int64_t count,
                                int64_t step = 1) {
  axis_map<Rank, Rank> map = insert_axes<Rank>(shape, 0);
  map.shape[axis] = count;
  map.source[axis] = {axis, start, count > 1 ? step : 1};
  return map;
}

}  // namespace strida::detail
