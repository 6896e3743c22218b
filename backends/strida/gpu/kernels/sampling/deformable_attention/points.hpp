#pragma once

// A team takes one head of one query, and visits its points in turn. Neighbouring teams take the
// same head of neighbouring queries, which often read the same pixels.

#include <strida/gpu/primitives/scattered_sums.hpp>
#include <strida/gpu/primitives/stencil.hpp>
#include <strida/gpu/primitives/teams.hpp>
#include <strida/ops/sampling/deformable_attention.hpp>

namespace strida::detail::gpu {

/// Reads the points' locations and weights.
template <class Real, class Index, class Locations, class Weights>
struct attention_points {
  using real = Real;
  using position = registers<Index, 5>;  // (b, q, head, level, point)

  struct point {
    position at;
    stencil<Real, Index, 2> taps;
    Real attention;
    Index first;  // the level's first pixel
    Index cols;
  };

  deformable_attention_op<Real> op;
  reader<Real, run_shape<Index, 2, 5>, 6, Locations> locations;
  reader<Real, run_shape<Index, 1, 0>, 5, Weights> weights;
  dims<5> shape;

  STRIDA_KERNEL point operator()(const position& at) const {
    const auto& level = op.levels[at[3]];
    const auto location = locations({at[0], at[1], at[2], at[3], at[4], 0});
    point found{at,
                {},
                weights.element(at),
                static_cast<Index>(level.first),
                static_cast<Index>(level.sampler.axes[0].length)};
    STRIDA_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      sample_axis<Real> along = level.sampler.axes[axis];
      along.padding = padding::zeros;  // It is so already, but the compiler cannot know.
      found.taps.along[axis] =
          pair_of<Index>(formula::taps_of<2>(along, 2 * location[axis] - 1), along);
    }
    return found;
  }

  /// Calls visit(point) for each point of the head at (b, q, head, _).
  template <class Visit>
  STRIDA_KERNEL void for_each(const registers<Index, 4>& head, const Visit& visit) const {
    STRIDA_NO_UNROLL
    for (Index level = 0; level < static_cast<Index>(shape[3]); ++level) {
      STRIDA_NO_UNROLL
      for (Index number = 0; number < static_cast<Index>(shape[4]); ++number)
        visit((*this)({head[0], head[1], head[2], level, number}));
    }
  }
};

/// Reads the stencils of the values (B, S, heads, D).
template <class Shape, class T>
struct attended_values {
  using index = typename Shape::index;
  device_array<Shape, 4> array;

  template <class View>
  attended_values(const View& value) : array(operand_of(value)) {}

  template <class Point>
  STRIDA_KERNEL auto fetch(const Point& point, const decltype(Point::taps)& taps,
                           const registers<index, 4>& at) const {
    return taps.template fetch<T>(array, array.offset({at[0], point.first, at[2], at[3]}),
                                  row_steps(array.stride(1), point.cols), Shape::width);
  }

  /// A level with one row may be so wide that its row's stride wraps around.
  STRIDA_KERNEL static registers<index, 2> row_steps(index pixel, index cols) {
    using modular = std::make_unsigned_t<index>;
    return {pixel, static_cast<index>(static_cast<modular>(pixel) * static_cast<modular>(cols))};
  }
};

/// `heads` is (B, Q, heads, D). A range has `turns` runs for each member.
template <class Shape>
team_numbering<Shape, 4> attention_teams(const dims<4>& heads, int64_t turns) {
  return {heads, {3, 1, 2, 0}, team_bits_for<Shape::width>(heads[3]), turns};
}

/// Calls use(run_shape). Runs must not cross from one head to the next.
template <class T, class Use>
void with_head_runs(bool fits, int64_t channels, const Use& use) {
  with_run_shape<packet_width<T>, 3>(fits && channels % packet_width<T> == 0, use);
}

/// The same runs, in a result (B, Q, heads * D).
template <class Shape>
using joined_heads = run_shape<typename Shape::index, Shape::width, 2>;

template <class Index>
STRIDA_KERNEL registers<Index, 3> join_heads(const registers<Index, 4>& at, Index channels) {
  return {at[0], at[1], at[2] * channels + at[3]};
}

}  // namespace strida::detail::gpu
