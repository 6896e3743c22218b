#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/sampling/axis.hpp>

namespace strida::detail {

/// grid_sample on (N, C, D, H, W): trilinear or nearest, with the planes' rule along each axis.
template <class Real>
struct sample_volume_op : operator_base<schedule::tuned> {
  using real = Real;
  static constexpr const char* name = "grid_sample";
  static constexpr int independent_axes = 1;
  static constexpr bool fuses(int argument) { return argument == 1; }
  static constexpr bool fuses_upstream = true;

  bool nearest;
  sample_axis<Real> axes[3];  // x, y and z, as in the grid

  template <class Input, class Grid>
  STRIDA_HOST_DEVICE Real forward(const dims<5>& at, const Input& input, const Grid& grid) const {
    Real sum = 0;
    for_each_tap(at, grid, [&](const dims<5>& voxel, const Real(&weight)[3], const Real(&)[3]) {
      sum += weight[0] * weight[1] * weight[2] * input[voxel];
    });
    return sum;
  }

  template <class Input, class Grid, class InputGradient, class GridGradient>
  STRIDA_HOST_DEVICE void backward(const dims<5>& at, Real upstream, const Input& input,
                                   const Grid& grid, const InputGradient& d_input,
                                   const GridGradient& d_grid) const {
    Real by[3] = {};
    for_each_tap(
        at, grid, [&](const dims<5>& voxel, const Real(&weight)[3], const Real(&derivative)[3]) {
          d_input.add(voxel, upstream * weight[0] * weight[1] * weight[2]);
          if (!GridGradient::wanted || nearest) return;
          const Real value = upstream * input[voxel];
          STRIDA_UNROLL
          for (int axis = 0; axis < 3; ++axis)
            by[axis] += value * derivative[axis] * weight[(axis + 1) % 3] * weight[(axis + 2) % 3];
        });
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis) d_grid.add({at[0], at[2], at[3], at[4], axis}, by[axis]);
  }

 private:
  /// Calls visit(voxel, weights, derivatives) for each tap inside the volume.
  template <class Grid, class Visit>
  STRIDA_HOST_DEVICE void for_each_tap(const dims<5>& at, const Grid& grid,
                                       const Visit& visit) const {
    formula::axis_taps<Real, 2> taps[3];
    STRIDA_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      taps[axis] =
          formula::linear_or_nearest(axes[axis], grid(at[0], at[2], at[3], at[4], axis), nearest);
    STRIDA_NO_UNROLL
    for (int tap = 0; tap < (nearest ? 1 : 8); ++tap) {
      dims<5> voxel = at;
      Real weight[3];
      Real derivative[3];
      bool inside = true;
      STRIDA_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        const bool upper = (tap >> axis & 1) != 0;
        voxel[4 - axis] = static_cast<int64_t>(upper ? taps[axis].index[1] : taps[axis].index[0]);
        weight[axis] = upper ? taps[axis].weight[1] : taps[axis].weight[0];
        derivative[axis] = upper ? taps[axis].derivative[1] : taps[axis].derivative[0];
        inside = inside && axes[axis].contains(voxel[4 - axis]);
      }
      if (inside) visit(voxel, weight, derivative);
    }
  }
};

}  // namespace strida::detail
