#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "linear.hpp"
#include "sampling.hpp"

namespace reference {

struct resizing {
  enum { nearest, nearest_exact, bilinear, bicubic, area, lanczos };
  int mode;
  bool align;
  bool antialias;
  double scales[3] = {};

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
    if (mode == area) {
      // Every pixel that the output's interval meets.
      std::vector<tap> all;
      for (index i = output * inputs / outputs; i * outputs < (output + 1) * inputs; ++i)
        all.push_back({i, 0, 0});
      for (tap& t : all) t.weight = 1 / static_cast<double>(all.size());
      return all;
    }
    if (mode < bilinear) {
      const double at = static_cast<float>(d + 0.5 * mode) * static_cast<float>(ratio);
      return {{static_cast<index>(std::min(at, in - 1)), 1, 0}};
    }
    double u = align && !antialias ? ratio * d : ratio * (d + 0.5) - 0.5;
    if (!antialias) u = std::clamp(u, 0.0, in - 1);
    std::vector<tap> all;
    double total = 0;
    const double stretch = antialias ? std::max(ratio, 1.0) : 1;
    for (auto i = static_cast<index>(std::clamp(u - 4 * stretch, 0.0, in));
         static_cast<double>(i) < std::min(u + 4 * stretch, in); ++i) {
      const double x = std::abs(static_cast<double>(i) - u) / stretch;
      if (x < radius() + fringe) total += all.emplace_back(tap{i, filter(x), 0}).weight;
    }
    for (tap& t : all) t.weight /= total;
    return all;
  }

  double radius() const { return mode == lanczos ? 3 : mode == bicubic ? 2 : 1; }

  double filter(double x) const {
    const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(t) / t; };
    if (x >= radius()) return 0;
    if (mode == lanczos) return sinc(std::numbers::pi * x) * sinc(std::numbers::pi * x / 3);
    if (mode == bilinear) return 1 - x;
    return x < 1 ? 1.5 * x * x * x - 2.5 * x * x + 1 : -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2;
  }
};

/// For one, two or three spatial axes. The missing ones have a single pixel.
inline unary_result interpolate(const array& input, const array& d_out, const resizing& how) {
  const int missing = 5 - static_cast<int>(input.shape.size());
  const auto as_volumes = [&](array x) {
    x.shape.insert(x.shape.begin() + 2, missing, 1);
    return x;
  };
  const auto terms = [&](array& out, const array& in, const term_visitor& visit) {
    std::vector<std::vector<tap>> taps[3];
    for (int axis = 0; axis < 3; ++axis) {
      for (index d = 0; d < out.shape[2 + axis]; ++d) {
        taps[axis].push_back(
            axis < missing ? std::vector<tap>{{0, 1, 0}}
                           : how.taps(axis - missing, d, in.shape[2 + axis], out.shape[2 + axis]));
      }
    }
    for_each_index(out.shape, [&](index n, index c, index k, index i) {
      for (index j = 0; j < out.shape[4]; ++j) {
        for (const tap& z : taps[0][k]) {
          for (const tap& y : taps[1][i]) {
            for (const tap& x : taps[2][j])
              visit(out(n, c, k, i, j), in(n, c, z.pixel, y.pixel, x.pixel),
                    z.weight * y.weight * x.weight);
          }
        }
      }
    });
  };
  unary_result result = linear(as_volumes(input), as_volumes(d_out), terms);
  result.out.shape = d_out.shape;
  result.d_input.shape = input.shape;
  return result;
}

}  // namespace reference
