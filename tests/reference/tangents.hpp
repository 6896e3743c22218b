#pragma once

// How a sample changes as its point moves along a direction.

#include <array>

#include "dual.hpp"
#include "sampling.hpp"

namespace reference {

/// Each number carries its rate along the direction.
struct moving_tap {
  index pixel = 0;  ///< row-major
  dual weight = 1;
  std::array<dual, 3> slopes = {1, 1, 1};  ///< of the weight, by x, y and z
};

/// `point` and `direction` begin with x, and `sides` ends with it.
inline std::vector<moving_tap> moving_taps(const sampling& how, const std::array<double, 3>& point,
                                           const double* direction,
                                           const std::vector<index>& sides) {
  if (how.mode == sampling::nearest) return {};
  std::vector<moving_tap> taps(1);
  auto axis = std::ssize(sides);
  for (const index side : sides) {
    --axis;
    std::vector<moving_tap> finer;
    for (const tap& t : how.taps(point[axis], side)) {
      const dual weight(t.weight, t.slope * direction[axis]),
          slope(t.slope, t.curvature * direction[axis]);
      for (moving_tap each : taps) {
        each.pixel = each.pixel * side + t.pixel;
        each.weight = each.weight * weight;
        for (int by = 0; by < 3; ++by)
          each.slopes[by] = each.slopes[by] * (by == axis ? slope : weight);
        finer.push_back(each);
      }
    }
    taps = finer;
  }
  return taps;
}

}  // namespace reference
