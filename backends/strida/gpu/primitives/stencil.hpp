#pragma once

// The 2 x 2 pixels, or 2 x 2 x 2 voxels, around a point. Sampling, attention and the roi aligners
// all read and add to their images through it, so a point's taps are found once for many channels.

#include <strida/gpu/primitives/scattered_sums.hpp>
#include <strida/ops/sampling/axis.hpp>
#include <type_traits>

namespace strida::detail::gpu {

/// Two taps along one axis.
template <class Real, class Index>
struct tap_pair {
  Index pixel[2];
  Real weight[2];
  Real derivative[2];
  bool inside[2];
};

template <class Index, class Real>
STRIDA_KERNEL tap_pair<Real, Index> pair_of(const formula::axis_taps<Real, 2>& taps,
                                            const sample_axis<Real>& axis) {
  using modular = std::make_unsigned_t<Index>;
  tap_pair<Real, Index> pair;
  STRIDA_UNROLL
  for (int k = 0; k < 2; ++k) {
    pair.pixel[k] = static_cast<Index>(taps.index[k]);
    pair.weight[k] = taps.weight[k];
    pair.derivative[k] = taps.derivative[k];
    pair.inside[k] = static_cast<modular>(pair.pixel[k]) < static_cast<modular>(axis.length);
  }
  return pair;
}

/// Bit a of a corner's number chooses its tap along axis a, and x is axis 0.
template <class Real, class Index, int Axes>
struct stencil {
  static constexpr int corners = 1 << Axes;
  using steps = registers<Index, Axes>;  // an image's strides

  tap_pair<Real, Index> along[Axes];

  STRIDA_KERNEL bool inside(int corner) const {
    bool all = true;
    STRIDA_UNROLL
    for (int axis = 0; axis < Axes; ++axis) all &= along[axis].inside[corner >> axis & 1];
    return all;
  }

  STRIDA_KERNEL bool touches_image() const {
    bool all = true;
    STRIDA_UNROLL
    for (int axis = 0; axis < Axes; ++axis) all &= along[axis].inside[0] | along[axis].inside[1];
    return all;
  }

  /// With the taps that are outside moved to pixel 0, so that `fetch` needs no tests. That serves
  /// for dots, since `weigh` leaves those corners out.
  STRIDA_KERNEL stencil drawn_in() const {
    stencil moved = *this;
    STRIDA_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      STRIDA_UNROLL
      for (int k = 0; k < 2; ++k) {
        moved.along[axis].pixel[k] = along[axis].inside[k] ? along[axis].pixel[k] : 0;
        moved.along[axis].inside[k] = true;
      }
    }
    return moved;
  }

  /// A corner's weight, or with `by`, its derivative along that axis.
  STRIDA_KERNEL Real weight(int corner, int by = -1) const {
    Real product = 1;
    STRIDA_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      const int tap = corner >> axis & 1;
      product *= axis == by ? along[axis].derivative[tap] : along[axis].weight[tap];
    }
    return product;
  }

  /// It may wrap around for a corner that is outside.
  STRIDA_KERNEL Index offset(int corner, Index origin, const steps& by) const {
    using modular = std::make_unsigned_t<Index>;
    modular sum = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < Axes; ++axis)
      sum += static_cast<modular>(along[axis].pixel[corner >> axis & 1]) *
             static_cast<modular>(by[axis]);
    return static_cast<Index>(static_cast<modular>(origin) + sum);
  }

  /// A run of channels at each corner, or zeros. `origin` is the run's offset at pixel 0.
  template <class T, class Shape, int Rank>
  STRIDA_KERNEL registers<packet<T, Shape::width>, corners> fetch(
      const device_array<Shape, Rank>& image, Index origin, const steps& by, int length) const {
    registers<packet<T, Shape::width>, corners> runs{};
    STRIDA_UNROLL
    for (int corner = 0; corner < corners; ++corner) {
      if (inside(corner))
        runs[corner] = image.template fetch<T>(offset(corner, origin, by), length);
    }
    return runs;
  }

  template <class T, int Width>
  STRIDA_KERNEL void blend(registers<Real, Width>& sum,
                           const registers<packet<T, Width>, corners>& runs) const {
    STRIDA_UNROLL
    for (int corner = 0; corner < corners; ++corner)
      add_scaled(sum, weight(corner), widened<Real>(runs[corner]));
  }

  /// Adds each corner's run, times the upstream gradient, to its element of `dots`.
  template <class T, int Width>
  STRIDA_KERNEL static void add_dots(registers<Real, corners>& dots,
                                     const registers<packet<T, Width>, corners>& runs,
                                     const registers<Real, Width>& upstream, int length) {
    STRIDA_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (i > 0 && i >= length) break;
      STRIDA_UNROLL
      for (int corner = 0; corner < corners; ++corner)
        dots[corner] += widened<Real>(runs[corner])[i] * upstream[i];
    }
  }

  /// The sum of `dots` under the weights, or under their derivatives.
  STRIDA_KERNEL Real weigh(const registers<Real, corners>& dots, int by = -1) const {
    Real sum = 0;
    STRIDA_UNROLL
    for (int corner = 0; corner < corners; ++corner)
      sum += (inside(corner) ? dots[corner] : 0) * weight(corner, by);
    return sum;
  }

  /// Gives each corner's share of `value` to an adder of `scattered_sums`.
  template <class Add>
  STRIDA_KERNEL void scatter(Real value, Index origin, const steps& by, const Add& add) const {
    if (value == 0) return;
    scattered_term<Real, Index> terms[corners];
    STRIDA_UNROLL
    for (int corner = 0; corner < corners; ++corner)
      terms[corner] = {offset(corner, origin, by), weight(corner) * value, inside(corner)};
    add(terms);
  }
};

/// The strides of an array's last `Axes` axes, x first.
template <class Index, int Axes, int Rank, class Stride>
STRIDA_KERNEL registers<Index, Axes> pixel_steps(const Stride& stride) {
  registers<Index, Axes> steps;
  STRIDA_UNROLL
  for (int axis = 0; axis < Axes; ++axis) steps[axis] = static_cast<Index>(stride(Rank - 1 - axis));
  return steps;
}

}  // namespace strida::detail::gpu
