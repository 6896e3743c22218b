#pragma once

#include <numeric>
#include <vector>

#include "random.hpp"

namespace test {

/// Where the elements of an array lie in a block of `size` elements.
struct layout {
  std::vector<index> shape;
  std::vector<index> strides;
  index first = 0;
  index size = 1;

  /// Dense, with `order` listing the axes from the outermost.
  static layout ordered(const std::vector<index>& shape, const std::vector<int>& order) {
    layout result{shape, shape};
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
      result.strides[*axis] = result.size;
      result.size *= std::max<index>(shape[*axis], 1);
    }
    return result;
  }

  static layout row_major(const std::vector<index>& shape) {
    return ordered(shape, axes_of(shape));
  }

  /// Axis 1 innermost, as in NHWC.
  static layout channels_last(const std::vector<index>& shape) {
    std::vector<int> order = axes_of(shape);
    if (order.size() > 1) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return ordered(shape, order);
  }

  /// Often one of the two usual layouts; otherwise permuted, with gaps, flips and an odd start.
  static layout any(const std::vector<index>& shape, random& rng) {
    const index kind = rng.between(0, 3);
    if (kind < 2) return kind == 0 ? row_major(shape) : channels_last(shape);
    std::vector<int> order = axes_of(shape);
    if (kind == 3) rng.shuffle(order);
    layout result{shape, shape, rng.between(0, 3), rng.among({1, 1, 2})};
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
      const index extent = std::max<index>(shape[*axis], 1);
      const bool flips = rng.between(0, 3) == 0;
      result.strides[*axis] = flips ? -result.size : result.size;
      result.first += flips ? (extent - 1) * result.size : 0;
      result.size = result.size * extent + rng.among({0, 0, 1, 3});
    }
    result.size += 3;
    return result;
  }

  /// Calls visit(offset) for each element, in row-major order.
  template <class Visit>
  void for_each_offset(const Visit& visit) const {
    if (shape.empty()) return visit(first);
    const layout rows{{shape.begin(), shape.end() - 1}, strides, first};
    const index length = shape.back(), step = strides[shape.size() - 1];
    if (length == 0) return;
    for (const index row : rows.offsets()) {
      for (index i = 0; i < length; ++i) visit(row + i * step);
    }
  }

  /// The same offsets, as a list.
  std::vector<index> offsets() const {
    std::vector<index> result;
    result.reserve(std::accumulate(shape.begin(), shape.end(), index{1}, std::multiplies<>()));
    for_each_offset([&](index offset) { result.push_back(offset); });
    return result;
  }

 private:
  static std::vector<int> axes_of(const std::vector<index>& shape) {
    std::vector<int> axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }
};

}  // namespace test
