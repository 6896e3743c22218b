#pragma once

// Finds the taps of a point on a plane or in a volume, as stencils: one for the linear and nearest
// modes, and four for the bicubic one.

#include <strida/gpu/primitives/stencil.hpp>
#include <strida/gpu/primitives/teams.hpp>
#include <strida/ops/sampling/grid_sample.hpp>

namespace strida::detail::gpu {

template <class Real, int Axes>
struct sampling {
  interpolation mode;
  sample_axis<Real> axes[Axes];
};

template <class Real>
sampling<Real, 2> sampling_of(const grid_sample_op<Real>& op) {
  return {op.options.mode, {op.axes[0], op.axes[1]}};
}

template <class Real>
sampling<Real, 3> sampling_of(const sample_volume_op<Real>& op) {
  return {op.nearest ? interpolation::nearest : interpolation::bilinear,
          {op.axes[0], op.axes[1], op.axes[2]}};
}

/// Without `Cubic`, it serves only the linear and nearest modes, in straight code.
template <class Real, class Shape, int Axes, bool Cubic, class Grid>
struct point_sampler {
  using real = Real;
  using shape = Shape;
  using index = typename Shape::index;
  static constexpr int axes = Axes;
  static constexpr int rank = Axes + 2;
  using position = registers<index, rank>;
  using part = stencil<Real, index, Axes>;
  using coordinates = run_shape<index, Axes == 2 ? 2 : 4, rank - 1>;  // a point's, in the grid

  sampling<Real, Axes> how;
  reader<Real, coordinates, rank, Grid> grid;

  /// Where a result's coordinate along `axis` lies in the grid.
  STRIDA_KERNEL static position in_grid(const position& at, int axis) {
    position moved = at;
    STRIDA_UNROLL
    for (int i = 1; i <= Axes; ++i) moved[i] = at[i + 1];
    moved[rank - 1] = axis;
    return moved;
  }

  struct point {
    part first_two;  // of the taps along each axis
    part last_two;
  };

  STRIDA_KERNEL point point_at(const position& at) const {
    const auto where = grid(in_grid(at, 0), Axes);
    point taps{};
    STRIDA_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      const sample_axis<Real>& along = how.axes[axis];
      if (is_cubic()) {
        const auto four = formula::taps_of<4>(along, where[axis]);
        taps.first_two.along[axis] = pair_of<index>(two_of(four, 0), along);
        taps.last_two.along[axis] = pair_of<index>(two_of(four, 2), along);
      } else {
        const bool nearest = how.mode == interpolation::nearest;
        taps.first_two.along[axis] =
            pair_of<index>(formula::linear_or_nearest(along, where[axis], nearest), along);
        taps.first_two.along[axis].inside[1] &= !nearest;
      }
    }
    return taps;
  }

  /// Calls visit(stencil) for each of a point's.
  template <class Visit>
  STRIDA_KERNEL void for_each_part(const point& taps, const Visit& visit) const {
    if constexpr (Cubic) {
      STRIDA_NO_UNROLL
      for (int number = 0; number < (is_cubic() ? 4 : 1); ++number) {
        part chosen = taps.first_two;
        if (number % 2 != 0) chosen.along[0] = taps.last_two.along[0];
        if (number / 2 != 0) chosen.along[1] = taps.last_two.along[1];
        visit(chosen);
      }
    } else {
      visit(taps.first_two);
    }
  }

 private:
  STRIDA_KERNEL bool is_cubic() const { return Cubic && how.mode == interpolation::bicubic; }

  STRIDA_KERNEL static formula::axis_taps<Real, 2> two_of(const formula::axis_taps<Real, 4>& four,
                                                          int k) {
    return {{four.index[k], four.index[k + 1]},
            {four.weight[k], four.weight[k + 1]},
            {four.derivative[k], four.derivative[k + 1]}};
  }
};

/// The sampler that serves every mode and size.
template <class Real, int Axes, class Grid>
using general_sampler = point_sampler<Real, run_shape<int64_t, 1, 1>, Axes, Axes == 2, Grid>;

/// Calls use(sampler), with runs of `Width` channels if offsets fit in 32 bits.
template <int Width, class Real, int Axes, class Grid, class Use>
void with_sampler(const sampling<Real, Axes>& how, const Grid& grid, bool fits, const Use& use) {
  using narrow = run_shape<int32_t, Width, 1>;
  if (!fits) return use(general_sampler<Real, Axes, Grid>{how, grid});
  if constexpr (Axes == 2) {
    if (how.mode == interpolation::bicubic)
      return use(point_sampler<Real, narrow, Axes, true, Grid>{how, grid});
  }
  use(point_sampler<Real, narrow, Axes, false, Grid>{how, grid});
}

/// Reads the stencils of an input (N, C, ...).
template <class Sampler, class T>
struct sampled_image {
  device_array<typename Sampler::shape, Sampler::rank> array;

  template <class View>
  sampled_image(const View& input) : array(operand_of(input)) {}

  STRIDA_KERNEL auto fetch(const typename Sampler::part& part, const typename Sampler::position& at,
                           int length) const {
    const auto steps = pixel_steps<typename Sampler::index, Sampler::axes, Sampler::rank>(
        [&](int axis) { return array.stride(axis); });
    return part.template fetch<T>(array, at[0] * array.stride(0) + at[1] * array.stride(1), steps,
                                  length);
  }
};

}  // namespace strida::detail::gpu
