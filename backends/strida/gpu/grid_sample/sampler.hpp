#pragma once

#include <strida/gpu/pointwise.hpp>
#include <strida/ops/grid_sample.hpp>

namespace strida::detail::gpu {

inline constexpr int sampled_channels = 8;  // in a thread's run

/// The taps of an output position (n, c, i, j).
template <class Real, class Shape, int Taps, class Grid>
struct point_sampler {
  using real = Real;
  using shape = Shape;
  using position = registers<typename Shape::index, 4>;
  grid_sample_op<Real> op;
  reader<Real, run_shape<typename Shape::index, 2, 3>, 4, Grid> grid;

  STRIDA_KERNEL registers<Real, 2> point(const position& at) const {
    return grid({at[0], at[2], at[3], 0});
  }

  template <class Visit>
  STRIDA_KERNEL void for_each_tap(const position& at, const Visit& visit) const {
    const auto g = point(at);
    op.template for_each_tap<Taps, typename Shape::index>(g[0], g[1], visit);
  }
};

/// Calls use(sampler). Bilinear sampling is unrolled; the other modes share compact code.
template <class Real, class Grid, class Use>
void with_sampler(const grid_sample_op<Real>& op, const Grid& grid, bool fits, const Use& use) {
  using narrow = run_shape<int32_t, sampled_channels, 1>;
  if (!fits) return use(point_sampler<Real, run_shape<int64_t, 1, 1>, 0, Grid>{op, grid});
  if (op.options.mode == interpolation::bilinear)
    return use(point_sampler<Real, narrow, 2, Grid>{op, grid});
  use(point_sampler<Real, narrow, 0, Grid>{op, grid});
}

}  // namespace strida::detail::gpu
