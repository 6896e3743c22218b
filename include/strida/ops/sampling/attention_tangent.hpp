#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/sampling/moving_point.hpp>

namespace strida::detail {

/// out = d/dt attention(value, locations + t direction, weights). With a second direction, the
/// derivative of that along it.
template <class Attention>
struct attention_tangent_op : operator_base<schedule::generic> {
  using real = typename Attention::real;
  static constexpr const char* name = "multi_scale_deformable_attn_tangent";
  static constexpr int independent_axes = 1;

  typename Attention::level levels[Attention::max_levels];

  template <class Value, class Locations, class Weights, class Direction>
  STRIDA_HOST_DEVICE real forward(const dims<3>& at, const Value& value, const Locations& locations,
                                  const Weights& weights, const Direction& direction) const {
    real sum = 0;
    for_each_point(at, value, weights, [&](const point& p) {
      for_each_tap(p, locations, direction, [&](const dims<4>& element, const tap& t) {
        sum += weights[p.at] * t.weight.rate * value[element];
      });
    });
    return sum;
  }

  template <class Value, class Locations, class Weights, class Direction, class Second>
  STRIDA_HOST_DEVICE real forward(const dims<3>& at, const Value& value, const Locations& locations,
                                  const Weights& weights, const Direction& direction,
                                  const Second& second) const {
    real sum = 0;
    for_each_point(at, value, weights, [&](const point& p) {
      for_each_tap(p, locations, direction, [&](const dims<4>& element, const tap& t) {
        const real rate = t.derivative[0].rate * second[p.coordinate(0)] +
                          t.derivative[1].rate * second[p.coordinate(1)];
        sum += weights[p.at] * grid_per_location * rate * value[element];
      });
    });
    return sum;
  }

  template <class Value, class Locations, class Weights, class Direction, class DValue,
            class DLocations, class DWeights, class DDirection>
  STRIDA_HOST_DEVICE void backward(const dims<3>& at, real upstream, const Value& value,
                                   const Locations& locations, const Weights& weights,
                                   const Direction& direction, const DValue& d_value,
                                   const DLocations& d_locations, const DWeights& d_weights,
                                   const DDirection& d_direction) const {
    for_each_point(at, value, weights, [&](const point& p) {
      const real attention = weights[p.at];
      real by_attention = 0;
      moving::derivative_sums<real, 2> sums;
      for_each_tap(p, locations, direction, [&](const dims<4>& element, const tap& t) {
        d_value.add(element, upstream * attention * t.weight.rate);
        const real product = upstream * value[element];
        by_attention += product * t.weight.rate;
        sums.add(t, grid_per_location * attention * product);
      });
      d_weights.add(p.at, by_attention);
      for (int axis = 0; axis < 2; ++axis) {
        d_locations.add(p.coordinate(axis), sums.by_position[axis]);
        d_direction.add(p.coordinate(axis), sums.by_direction[axis]);
      }
    });
  }

 private:
  using tap = moving::tap<real, 2>;
  static constexpr real grid_per_location = 2;  // Locations run from 0 to 1, and a grid from -1.

  struct point {
    dims<5> at;  // (b, q, head, level, number)
    int64_t channel;

    STRIDA_HOST_DEVICE dims<6> coordinate(int axis) const {
      return {at[0], at[1], at[2], at[3], at[4], axis};
    }
  };

  template <class Value, class Weights, class Visit>
  STRIDA_HOST_DEVICE static void for_each_point(const dims<3>& at, const Value& value,
                                                const Weights& weights, const Visit& visit) {
    point p{{at[0], at[1], at[2] / value.extent(3), 0, 0}, at[2] % value.extent(3)};
    for (; p.at[3] < weights.extent(3); ++p.at[3]) {
      for (p.at[4] = 0; p.at[4] < weights.extent(4); ++p.at[4]) visit(p);
    }
  }

  /// Calls visit(the element of the values, tap).
  template <class Locations, class Direction, class Visit>
  STRIDA_HOST_DEVICE void for_each_tap(const point& p, const Locations& locations,
                                       const Direction& direction, const Visit& visit) const {
    const auto& level = levels[p.at[3]];
    moving::dual<real> grid[2];
    for (int axis = 0; axis < 2; ++axis) {
      grid[axis] = {grid_per_location * locations[p.coordinate(axis)] - 1,
                    grid_per_location * direction[p.coordinate(axis)]};
    }
    moving::for_each_tap<2>(level.sampler.axes, grid, [&](const tap& t) {
      const int64_t pixel = level.first + t.pixel[1] * level.sampler.axes[0].length + t.pixel[0];
      visit(dims<4>{p.at[0], pixel, p.at[2], p.channel}, t);
    });
  }
};

}  // namespace strida::detail
