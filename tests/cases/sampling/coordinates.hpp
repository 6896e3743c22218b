#pragma once

#include "cases/case.hpp"

namespace test::cases {

/// Coordinates that are multiples of this give exact pixel positions in float.
inline double unit_of(draw& d) { return d.is_wide() || d.rng.coin() ? 0x1p-2 : 0x1p-9; }

/// A direction that moves a point by a few pixels at most, so that no 16-bit derivative overflows.
inline array direction_of(draw& d, const shape& extents, double longest) {
  array steps = d.data(extents);
  for (double& step : steps.values) step *= std::min(4 / longest, 1.0);
  return steps;
}

}  // namespace test::cases
