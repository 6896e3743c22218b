#pragma once

#include <algorithm>
#include <cmath>

#include "linear.hpp"
#include "sampling.hpp"

namespace reference {

struct aligning {
  double scale;
  int ratio;
  bool aligned;
  bool position_sensitive;
  bool clockwise;
  bool takes_greatest = false;
};

/// `rois` is (K, 5), or (K, 6) if they are rotated.
inline unary_result roi_align(const array& input, const array& rois, const array& d_out,
                              const aligning& how) {
  struct sample {
    double dx, dy;  // from the roi's centre
    double value = 0;

    /// NaN is the greatest.
    bool operator<(const sample& other) const {
      return !std::isnan(value) && !(value >= other.value);
    }
  };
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
      const auto for_each_tap = [&](double dx, double dy, const auto& use) {
        for (const tap& x :
             taps(centre[0] + dx * std::cos(angle) - dy * std::sin(angle), in.shape[3])) {
          for (const tap& y :
               taps(centre[1] + dx * std::sin(angle) + dy * std::cos(angle), in.shape[2]))
            use(in(rois(k, 0), channel, y.pixel, x.pixel), x.weight * y.weight);
        }
      };
      std::vector<sample> samples;
      for (const double dy : offsets[1]) {
        for (const double dx : offsets[0]) {
          sample& next = samples.emplace_back(sample{dx, dy});
          for_each_tap(dx, dy, [&](double pixel, double weight) { next.value += weight * pixel; });
        }
      }
      if (how.takes_greatest && !samples.empty())
        samples = {*std::max_element(samples.begin(), samples.end())};
      for (const sample& each : samples) {
        for_each_tap(each.dx, each.dy, [&](const double& pixel, double weight) {
          visit(out(k, c, i, j), pixel, weight / static_cast<double>(samples.size()));
        });
      }
    });
  });
}

}  // namespace reference
