#pragma once

// interpolate, roi_align, volumes and deformable attention. An operator that is linear in its data
// is written as the list of its terms, which gives both passes.

#include <algorithm>
#include <cmath>
#include <functional>

#include "sampling.hpp"

namespace reference {

/// term(output element, input element, weight)
using term_visitor = std::function<void(double&, const double&, double)>;

/// Runs terms(out, in, visit) forward and backward.
inline unary_result linear(
    const array& input, const array& d_out,
    const std::function<void(array&, const array&, const term_visitor&)>& terms) {
  unary_result result{array(d_out.shape), array(input.shape)};
  terms(result.out, input, [&](double& out, const double& in, double weight) {
    out += weight * in;
    result.d_input.values[&in - input.values.data()] +=
        weight * d_out.values[&out - result.out.values.data()];
  });
  return result;
}

struct resizing {
  enum { nearest, nearest_exact, bilinear, bicubic };
  int mode;
  bool align;
  bool antialias;
  double scales[2] = {};

  std::vector<tap> taps(int axis, index output, index inputs, index outputs) const {
    const auto in = static_cast<double>(inputs);
    const auto out = static_cast<double>(outputs);
    const auto d = static_cast<double>(output);
    const double ratio = align              ? (outputs > 1 ? (in - 1) / (out - 1) : 0)
                         : scales[axis] > 0 ? 1 / scales[axis]
                                            : in / out;
    if (mode == bicubic && !antialias)
      return bicubic_taps(output, inputs, outputs, align, scales[axis]);
    if (inputs == outputs) return {{output, 1, 0}};
    if (mode < bilinear) {
      const double at = static_cast<float>(d + 0.5 * mode) * static_cast<float>(ratio);
      return {{static_cast<index>(std::min(at, in - 1)), 1, 0}};
    }
    double u = align && !antialias ? ratio * d : ratio * (d + 0.5) - 0.5;
    if (!antialias) u = std::clamp(u, 0.0, in - 1);
    std::vector<tap> all;
    double total = 0;
    const double stretch = antialias ? std::max(ratio, 1.0) : 1;
    for (auto i = static_cast<index>(std::clamp(u - 3 * stretch, 0.0, in));
         static_cast<double>(i) < std::min(u + 3 * stretch, in); ++i) {
      const double x = std::abs(static_cast<double>(i) - u) / stretch;
      const double cubic =
          x < 1 ? 1.5 * x * x * x - 2.5 * x * x + 1 : -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2;
      const double weight = x >= mode - 1 ? 0 : mode == bicubic ? cubic : 1 - x;
      if (x < mode - 1 + fringe) total += all.emplace_back(tap{i, weight, 0}).weight;
    }
    for (tap& t : all) t.weight /= total;
    return all;
  }
};

inline unary_result interpolate(const array& input, const array& d_out, const resizing& how) {
  return linear(input, d_out, [&](array& out, const array& in, const term_visitor& visit) {
    std::vector<std::vector<tap>> taps[2];
    for (int axis = 0; axis < 2; ++axis) {
      for (index d = 0; d < out.shape[2 + axis]; ++d)
        taps[axis].push_back(how.taps(axis, d, in.shape[2 + axis], out.shape[2 + axis]));
    }
    for_each_index(out.shape, [&](index n, index c, index i, index j) {
      for (const tap& y : taps[0][i]) {
        for (const tap& x : taps[1][j])
          visit(out(n, c, i, j), in(n, c, y.pixel, x.pixel), y.weight * x.weight);
      }
    });
  });
}

struct aligning {
  double scale;
  int ratio;
  bool aligned;
  bool position_sensitive;
  bool clockwise;
};

/// `rois` is (K, 5), or (K, 6) if they are rotated.
inline unary_result roi_align(const array& input, const array& rois, const array& d_out,
                              const aligning& how) {
  const auto taps = [](double u, index length) -> std::vector<tap> {
    if (!(u >= -1 && u <= static_cast<double>(length))) return {};
    u = std::clamp(u, 0.0, static_cast<double>(length - 1));
    const auto low = static_cast<index>(u);
    return {{low, 1 - (u - std::floor(u)), 0},
            {std::min(low + 1, length - 1), u - std::floor(u), 0}};
  };
  return linear(input, d_out, [&](array& out, const array& in, const term_visitor& visit) {
    for_each_index(out.shape, [&](index k, index c, index i, index j) {
      const bool rotated = rois.shape[1] == 6;
      const double angle = rotated ? rois(k, 5) * (how.clockwise ? 1 : -1) : 0;
      double centre[2];
      std::vector<double> offsets[2];
      for (int axis = 0; axis < 2; ++axis) {  // x, then y
        const double given = (rois(k, 3 + axis) - (rotated ? 0 : rois(k, 1 + axis))) * how.scale;
        const double size = how.aligned ? given : std::max(given, 1.0);
        const double bin = size / static_cast<double>(out.shape[3 - axis]);
        const double samples =
            how.ratio > 0
                ? how.ratio
                : std::min(std::ceil(bin), static_cast<double>(in.shape[2] + in.shape[3]));
        centre[axis] =
            rois(k, 1 + axis) * how.scale - (how.aligned ? 0.5 : 0) + (rotated ? 0 : size / 2);
        for (int s = 0; s < samples; ++s)
          offsets[axis].push_back(
              (static_cast<double>(axis == 0 ? j : i) + (s + 0.5) / samples) * bin - size / 2);
      }
      const index channel = how.position_sensitive ? (c * out.shape[2] + i) * out.shape[3] + j : c;
      for_each_index({std::ssize(offsets[0]), std::ssize(offsets[1]), 1, 1}, [&](index a, index b,
                                                                                 index, index) {
        const double dx = offsets[0][a];
        const double dy = offsets[1][b];
        for (const tap& x :
             taps(centre[0] + dx * std::cos(angle) - dy * std::sin(angle), in.shape[3])) {
          for (const tap& y :
               taps(centre[1] + dx * std::sin(angle) + dy * std::cos(angle), in.shape[2]))
            visit(out(k, c, i, j), in(rois(k, 0), channel, y.pixel, x.pixel),
                  x.weight * y.weight / static_cast<double>(offsets[0].size() * offsets[1].size()));
        }
      });
    });
  });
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

struct attention_result {
  array out, d_value, d_locations, d_weights;
};

/// `levels` lists each level's height and width.
inline attention_result deformable_attention(const array& value, const std::vector<index>& levels,
                                             const array& locations, const array& weights,
                                             const array& d_out) {
  attention_result result{array(d_out.shape), array(value.shape), array(locations.shape),
                          array(weights.shape)};
  const sampling how{sampling::bilinear, sampling::zeros, false};
  for_each_index(
      {weights.shape[0], weights.shape[1], weights.shape[2], weights.shape[4]},
      [&](index b, index q, index h, index p) {
        for (index l = 0, first = 0; l < weights.shape[3];
             first += levels[2 * l] * levels[2 * l + 1], ++l) {
          const double attention = weights(b, q, h, l, p);
          for (const tap& y : how.taps(2 * locations(b, q, h, l, p, 1) - 1, levels[2 * l])) {
            for (const tap& x : how.taps(2 * locations(b, q, h, l, p, 0) - 1, levels[2 * l + 1])) {
              const index pixel = first + y.pixel * levels[2 * l + 1] + x.pixel;
              for (index d = 0; d < value.shape[3]; ++d) {
                const double v = value(b, pixel, h, d);
                const double g = d_out(b, q, h * value.shape[3] + d);
                result.out(b, q, h * value.shape[3] + d) += attention * x.weight * y.weight * v;
                result.d_value(b, pixel, h, d) += attention * x.weight * y.weight * g;
                result.d_locations(b, q, h, l, p, 0) += 2 * attention * x.slope * y.weight * v * g;
                result.d_locations(b, q, h, l, p, 1) += 2 * attention * x.weight * y.slope * v * g;
                result.d_weights(b, q, h, l, p) += x.weight * y.weight * v * g;
              }
            }
          }
        }
      });
  return result;
}

}  // namespace reference
