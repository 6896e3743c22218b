#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/sampling/moving_point.hpp>

namespace strida::detail {

/// out = d/dt grid_sample(input, grid + t direction), on planes or volumes. With a second
/// direction, the derivative of that along it.
template <class Real, int Axes>
struct sample_tangent_op : operator_base<schedule::generic> {
  using real = Real;
  using position = dims<Axes + 2>;
  static constexpr const char* name = "grid_sample_tangent";
  static constexpr int independent_axes = 1;

  interpolation mode;
  sample_axis<Real> axes[Axes];

  template <class Input, class Grid, class Direction>
  STRIDA_HOST_DEVICE Real forward(const position& at, const Input& input, const Grid& grid,
                                  const Direction& direction) const {
    Real sum = 0;
    for_each_tap(at, grid, direction,
                 [&](const tap& t) { sum += t.weight.rate * input[pixel(at, t)]; });
    return sum;
  }

  template <class Input, class Grid, class Direction, class Second>
  STRIDA_HOST_DEVICE Real forward(const position& at, const Input& input, const Grid& grid,
                                  const Direction& direction, const Second& second) const {
    Real sum = 0;
    for_each_tap(at, grid, direction, [&](const tap& t) {
      for (int axis = 0; axis < Axes; ++axis)
        sum += t.derivative[axis].rate * second[coordinate(at, axis)] * input[pixel(at, t)];
    });
    return sum;
  }

  template <class Input, class Grid, class Direction, class DInput, class DGrid, class DDirection>
  STRIDA_HOST_DEVICE void backward(const position& at, Real upstream, const Input& input,
                                   const Grid& grid, const Direction& direction,
                                   const DInput& d_input, const DGrid& d_grid,
                                   const DDirection& d_direction) const {
    moving::derivative_sums<Real, Axes> sums;
    for_each_tap(at, grid, direction, [&](const tap& t) {
      d_input.add(pixel(at, t), upstream * t.weight.rate);
      sums.add(t, upstream * input[pixel(at, t)]);
    });
    for (int axis = 0; axis < Axes; ++axis) {
      d_grid.add(coordinate(at, axis), sums.by_position[axis]);
      d_direction.add(coordinate(at, axis), sums.by_direction[axis]);
    }
  }

 private:
  using tap = moving::tap<Real, Axes>;

  /// Where the grid holds a coordinate of the output's point.
  STRIDA_HOST_DEVICE static position coordinate(position at, int axis) {
    for (int spatial = 1; spatial <= Axes; ++spatial) at[spatial] = at[spatial + 1];
    at[Axes + 1] = axis;
    return at;
  }

  STRIDA_HOST_DEVICE static position pixel(position at, const tap& of) {
    for (int axis = 0; axis < Axes; ++axis) at[Axes + 1 - axis] = of.pixel[axis];
    return at;
  }

  /// A nearest sample does not change, so it has no tap here.
  template <class Grid, class Direction, class Visit>
  STRIDA_HOST_DEVICE void for_each_tap(const position& at, const Grid& grid,
                                       const Direction& direction, const Visit& visit) const {
    moving::dual<Real> point[Axes];
    for (int axis = 0; axis < Axes; ++axis)
      point[axis] = {grid[coordinate(at, axis)], direction[coordinate(at, axis)]};
    if (mode == interpolation::bilinear) moving::for_each_tap<2>(axes, point, visit);
    if constexpr (Axes == 2) {
      if (mode == interpolation::bicubic) moving::for_each_tap<4>(axes, point, visit);
    }
  }
};

}  // namespace strida::detail
