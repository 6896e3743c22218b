#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>
#include <vector>

#include "array.hpp"

namespace reference {

using site = std::array<index, 4>;

struct window {
  std::array<index, 3> kernel, stride, padding, dilation;
  bool ceil_mode = false;
  bool same = false;

  /// At both ends of an axis together.
  index total_padding(int axis, index extent) const {
    if (!same) return 2 * padding[axis];
    const index outputs = (extent - 1) / stride[axis] + 1;
    return std::max<index>((outputs - 1) * stride[axis] - extent + span(axis), 0);
  }

  index span(int axis) const { return dilation[axis] * (kernel[axis] - 1) + 1; }

  site output_shape(site shape) const {
    for (int i = 0; i < 3; ++i) {
      const index room = shape[i + 1] + total_padding(i, shape[i + 1]) - span(i);
      shape[i + 1] = room / stride[i] + (ceil_mode && room % stride[i] > 0 ? 2 : 1);
    }
    return shape;
  }
};

/// An output site, and the rows of the input sites in its window, by coordinate.
struct found_window {
  site out;
  std::vector<index> rows;
};
using windows = std::vector<found_window>;

/// For each row, whether an earlier one has its site.
inline std::vector<bool> repeats_among(const array& coordinates) {
  std::set<std::vector<double>> seen;
  std::vector<bool> repeats(coordinates.shape[0]);
  for (index row = 0; row < coordinates.shape[0]; ++row)
    repeats[row] = !seen.emplace(&coordinates(row, 0), &coordinates(row, 0) + 4).second;
  return repeats;
}

inline windows find_windows(const array& coordinates, const site& shape, const window& how) {
  const site out_shape = how.output_shape(shape);
  std::vector<std::tuple<site, site, index>> pairs;
  for_each_index({coordinates.shape[0], how.kernel[0], how.kernel[1], how.kernel[2]},
                 [&](index row, auto... offsets) {
                   site in;
                   for (int i = 0; i < 4; ++i) in[i] = static_cast<index>(coordinates(row, i));
                   site out = in;
                   const index offset[] = {offsets...};
                   for (int i = 0; i < 3; ++i) {
                     const index start = in[i + 1] + how.total_padding(i, shape[i + 1]) / 2 -
                                         offset[i] * how.dilation[i];
                     out[i + 1] = start / how.stride[i];
                     if (start < 0 || start % how.stride[i] != 0 || out[i + 1] >= out_shape[i + 1])
                       return;
                   }
                   pairs.emplace_back(out, in, row);
                 });
  std::sort(pairs.begin(), pairs.end());
  windows found;
  for (const auto& [out, in, row] : pairs) {
    if (found.empty() || found.back().out != out) found.push_back({out, {}});
    found.back().rows.push_back(row);
  }
  return found;
}

inline array coordinates_of(const windows& found) {
  array result({static_cast<index>(found.size()), 4});
  result.values.clear();
  for (const auto& [out, members] : found)
    result.values.insert(result.values.end(), out.begin(), out.end());
  return result;
}

inline unary_result sparse_max_pool3d(const array& values, const windows& found, const array& d_out,
                                      bool floor_at_zero, bool first_only) {
  unary_result result{array(d_out.shape), array(values.shape)};
  index o = 0;
  for (const auto& [out, members] : found) {
    for (index c = 0; c < values.shape[1]; ++c) {
      double most = floor_at_zero ? 0 : -INFINITY;
      for (const index row : members) {
        if (std::isnan(values(row, c)) || values(row, c) > most) most = values(row, c);
      }
      result.out(o, c) = most;
      for (const index row : members) {
        if (values(row, c) != most && !std::isnan(values(row, c))) continue;
        result.d_input(row, c) += d_out(o, c);
        if (first_only) break;
      }
    }
    ++o;
  }
  return result;
}

/// Dense NDHWC max pooling that skips sites whose channels are all zero, with the output as the
/// upstream gradient.
inline unary_result dense_max_pool3d(const array& x, const window& how) {
  const site shape = how.output_shape({x.shape[0], x.shape[1], x.shape[2], x.shape[3]});
  const index channels = x.shape[4];
  unary_result result{array({shape[0], shape[1], shape[2], shape[3], channels}), array(x.shape)};
  for_each_index(result.out.shape, [&](index n, index od, index oh, index ow) {
    std::vector<index> stored;
    for_each_index(
        {1, how.kernel[0], how.kernel[1], how.kernel[2]}, [&](index, index i, index j, index k) {
          const index d = od * how.stride[0] - how.padding[0] + i;
          const index h = oh * how.stride[1] - how.padding[1] + j;
          const index w = ow * how.stride[2] - how.padding[2] + k;
          if (std::min({d, h, w}) < 0 || d >= x.shape[1] || h >= x.shape[2] || w >= x.shape[3])
            return;
          const index cell = (((n * x.shape[1] + d) * x.shape[2] + h) * x.shape[3] + w) * channels;
          if (std::count(&x.values[cell], &x.values[cell] + channels, 0.0) < channels)
            stored.push_back(cell);
        });
    for (index c = 0; c < channels && !stored.empty(); ++c) {
      double most = -INFINITY;
      for (const index cell : stored) most = std::max(most, x.values[cell + c]);
      result.out(n, od, oh, ow, c) = most;
      for (const index cell : stored)
        result.d_input.values[cell + c] += x.values[cell + c] == most ? most : 0;
    }
  });
  return result;
}

}  // namespace reference
