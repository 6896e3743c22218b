#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "array.hpp"

namespace reference {

using cell = std::array<double, 3>;  // z, y, x

struct voxel_grid {
  std::array<double, 3> start, size, cells;  // x, y, z

  std::optional<cell> locate(const array& points, index row) const {
    cell at;
    for (int axis = 0; axis < 3; ++axis) {
      // By its exponent's bits, since -ffast-math may take a NaN to be inside.
      if ((~std::bit_cast<std::uint64_t>(points(row, axis)) >> 52U & 0x7ffU) == 0) return {};
      at[2 - axis] = std::floor((points(row, axis) - start[axis]) / size[axis]);
      if (!(at[2 - axis] >= 0 && at[2 - axis] < cells[axis])) return {};
    }
    return at;
  }
};

/// The first `most` voxels to appear, in that order unless they are sorted, in arrays of `rows`
/// rows.
struct voxels {
  std::vector<std::vector<index>> members;
  bool overflows = false;
  array sites, voxel_of, counts;

  voxels(const array& points, const voxel_grid& grid, index most, index rows, bool sorted = false)
      : sites({rows, 4}, -1), voxel_of({points.shape[0]}, -1), counts({rows}) {
    std::map<cell, std::vector<index>> found;
    for (index p = 0; p < points.shape[0]; ++p) {
      const auto at = grid.locate(points, p);
      if (at && (found.contains(*at) || std::ssize(found) < most)) found[*at].push_back(p);
      overflows = overflows || (at && !found.contains(*at));
    }
    std::vector<std::pair<cell, std::vector<index>>> in_order(found.begin(), found.end());
    const auto earlier = [](const auto& a, const auto& b) { return a.second[0] < b.second[0]; };
    if (!sorted) std::sort(in_order.begin(), in_order.end(), earlier);
    for (const auto& [at, list] : in_order) {
      const index row = std::ssize(members);
      for (int axis = 0; axis < 4; ++axis)
        sites.values.at(4 * row + axis) = axis > 0 ? at[axis - 1] : 0;
      for (const index p : list) voxel_of(p) = static_cast<double>(row);
      counts(row) = static_cast<double>(list.size());
      members.push_back(list);
    }
  }

  /// With `d_out` (V, C), the mean of each voxel's first `most` points; with (V, most, C), a list
  /// of them.
  unary_result features(const array& x, const array& d_out, index most) const {
    unary_result result{array(d_out.shape), array(x.shape)};
    for (index row = 0; row < std::ssize(members); ++row) {
      const index count = std::min<index>(std::ssize(members[row]), most);
      const bool lists = d_out.shape.size() == 3;
      const auto share = static_cast<double>(lists ? 1 : count);
      for_each_index({count, x.shape[1], 1, 1}, [&](index i, index c, index, index) {
        const index at = (lists ? row * most + i : row) * x.shape[1] + c;
        result.out.values[at] += x(members[row][i], c) / share;
        result.d_input(members[row][i], c) = d_out.values[at] / share;
      });
    }
    return result;
  }
};

}  // namespace reference
