#pragma once

#include <algorithm>
#include <cmath>

#include "linear.hpp"
#include "sampling.hpp"

namespace reference {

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

}  // namespace reference
