#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "array.hpp"

namespace reference {

struct tap {
  index pixel;
  double weight;
  double slope;
  double curvature = 0;
};

/// Rounding may give a kernel a tap this far past a filter's end. It has no weight, but NaN tells.
inline constexpr double fringe = 1e-3;

/// Keys' kernel at a signed distance, and its derivative.
inline tap keys_tap(index pixel, double distance) {
  constexpr double a = -0.75;
  const double d = std::abs(distance);
  const double sign = distance < 0 ? -1 : 1;
  if (d >= 2) return {pixel, 0, 0};
  if (d <= 1)
    return {pixel, (a + 2) * d * d * d - (a + 3) * d * d + 1,
            sign * (3 * (a + 2) * d * d - 2 * (a + 3) * d)};
  return {pixel, a * (d * d * d - 5 * d * d + 8 * d - 4), sign * a * (3 * d * d - 10 * d + 8)};
}

struct sampling {
  enum { bilinear, nearest, bicubic };
  enum { zeros, border, reflection };
  int mode;
  int padding;
  bool align;

  /// The padded coordinate and its derivative.
  std::pair<double, double> pad(double u, index length) const {
    if (padding == zeros) return {u, 1};
    const auto last = static_cast<double>(length - 1);
    double slope = 1;
    if (padding == reflection && length > 1) {
      const double low = align ? 0 : -0.5;
      const double high = align ? last : last + 0.5;
      for (; u < low || u > high; slope = -slope) u = u < low ? 2 * low - u : 2 * high - u;
    }
    return {std::clamp(u, 0.0, last), u > 0 && u < last ? slope : 0};
  }

  /// The taps inside the image.
  std::vector<tap> taps(double g, index length) const {
    if (std::isnan(g) || (std::isinf(g) && padding != border)) return {};
    g = padding == reflection ? std::fmod(g, 4) : std::clamp(g, -1e6, 1e6);
    const auto size = static_cast<double>(length);
    const double u = align ? (g + 1) * (size - 1) / 2 : ((g + 1) * size - 1) / 2;
    const double scale = align ? (size - 1) / 2 : size / 2;
    const auto [padded, slope] = pad(u, length);
    std::vector<tap> all;
    if (mode == nearest) {
      all = {{static_cast<index>(std::nearbyint(padded)), 1, 0}};
    } else if (mode == bilinear) {
      const double left = std::floor(padded);
      all = {{static_cast<index>(left), left + 1 - padded, -slope},
             {static_cast<index>(left) + 1, padded - left, slope}};
    } else {
      for (int k = -1; k <= 2; ++k) {
        const double at = std::floor(u) + k;
        all.push_back(keys_tap(static_cast<index>(pad(at, length).first), u - at));
        // It jumps at whole distances, where a tap keeps the piece that it has just after them.
        const double d = std::abs(u - at);
        all.back().curvature = k == 0 || k == 1 ? 7.5 * d - 4.5 : 7.5 - 4.5 * d;
      }
    }
    std::erase_if(all, [&](const tap& t) { return t.pixel < 0 || t.pixel >= length; });
    for (tap& t : all) {
      t.slope *= scale;
      t.curvature *= scale * scale;
    }
    return all;
  }
};

struct grid_sample_result {
  array out, d_input, d_grid;
};

inline grid_sample_result sample_plane(const array& input, const array& grid, const array& d_out,
                                       const sampling& how) {
  grid_sample_result result{array(d_out.shape), array(input.shape), array(grid.shape)};
  for (index n = 0; n < grid.shape[0]; ++n) {
    std::vector<std::vector<tap>> taps;  // x, then y, for each point
    for_each_index({1, grid.shape[1], grid.shape[2], 2}, [&](index, index i, index j, index axis) {
      taps.push_back(how.taps(grid(n, i, j, axis), input.shape[3 - axis]));
    });
    for_each_index({1, input.shape[1], grid.shape[1], grid.shape[2]},
                   [&](index, index c, index i, index j) {
                     const double g = d_out(n, c, i, j);
                     for (const tap& y : taps[2 * (i * grid.shape[2] + j) + 1]) {
                       for (const tap& x : taps[2 * (i * grid.shape[2] + j)]) {
                         const double value = input(n, c, y.pixel, x.pixel);
                         result.out(n, c, i, j) += y.weight * x.weight * value;
                         result.d_input(n, c, y.pixel, x.pixel) += y.weight * x.weight * g;
                         result.d_grid(n, i, j, 0) += y.weight * x.slope * value * g;
                         result.d_grid(n, i, j, 1) += y.slope * x.weight * value * g;
                       }
                     }
                   });
  }
  return result;
}

inline grid_sample_result sample_volume(const array& input, const array& grid, const array& d_out,
                                        const sampling& how) {
  grid_sample_result result{array(d_out.shape), array(input.shape), array(grid.shape)};
  for_each_index(grid.shape, [&](index n, index k, index i, index j) {
    for (const tap& z : how.taps(grid(n, k, i, j, 2), input.shape[2])) {
      for (const tap& y : how.taps(grid(n, k, i, j, 1), input.shape[3])) {
        for (const tap& x : how.taps(grid(n, k, i, j, 0), input.shape[4])) {
          for (index c = 0; c < input.shape[1]; ++c) {
            const double value = input(n, c, z.pixel, y.pixel, x.pixel);
            const double g = d_out(n, c, k, i, j);
            result.out(n, c, k, i, j) += x.weight * y.weight * z.weight * value;
            result.d_input(n, c, z.pixel, y.pixel, x.pixel) += x.weight * y.weight * z.weight * g;
            result.d_grid(n, k, i, j, 0) += x.slope * y.weight * z.weight * g * value;
            result.d_grid(n, k, i, j, 1) += x.weight * y.slope * z.weight * g * value;
            result.d_grid(n, k, i, j, 2) += x.weight * y.weight * z.slope * g * value;
          }
        }
      }
    }
  });
  return result;
}

inline grid_sample_result grid_sample(const array& input, const array& grid, const array& d_out,
                                      const sampling& how) {
  return (input.shape.size() == 4 ? sample_plane : sample_volume)(input, grid, d_out, how);
}

inline std::vector<tap> bicubic_taps(index output, index inputs, index outputs, bool align,
                                     double scale) {
  const auto in = static_cast<double>(inputs);
  const auto out = static_cast<double>(outputs);
  const auto at = static_cast<double>(output);
  const double ratio =
      align ? (outputs > 1 ? (in - 1) / (out - 1) : 0) : (scale > 0 ? 1 / scale : in / out);
  const double u = std::min(align ? ratio * at : ratio * (at + 0.5) - 0.5, in + 2);
  std::vector<tap> taps;
  for (int k = -2; k <= 3; ++k) {
    const double pixel = std::floor(u) + k;
    if (std::abs(u - pixel) <= 2 + fringe)
      taps.push_back(keys_tap(static_cast<index>(std::clamp(pixel, 0.0, in - 1)), u - pixel));
  }
  return taps;
}

inline unary_result upsample_bicubic2d(const array& input, const array& d_out, bool align,
                                       double scale_h, double scale_w) {
  unary_result result{array(d_out.shape), array(input.shape)};
  std::vector<std::vector<tap>> rows, cols;
  for (index i = 0; i < d_out.shape[2]; ++i)
    rows.push_back(bicubic_taps(i, input.shape[2], d_out.shape[2], align, scale_h));
  for (index j = 0; j < d_out.shape[3]; ++j)
    cols.push_back(bicubic_taps(j, input.shape[3], d_out.shape[3], align, scale_w));
  for_each_index(d_out.shape, [&](index n, index c, index i, index j) {
    for (const tap& y : rows[i]) {
      for (const tap& x : cols[j]) {
        result.out(n, c, i, j) += y.weight * x.weight * input(n, c, y.pixel, x.pixel);
        result.d_input(n, c, y.pixel, x.pixel) += y.weight * x.weight * d_out(n, c, i, j);
      }
    }
  });
  return result;
}

}  // namespace reference
