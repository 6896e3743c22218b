#pragma once

// One kernel visits the points. It finds the gradients of their locations and weights, and scatters
// that of the values, unless it is gathered from sorted samples.

#include <strida/gpu/kernels/sampling/deformable_attention/gather.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Shape, class Points, class T, class Upstream, class Sums,
          class LocationTarget, class WeightTarget>
struct attention_gradients_kernel {
  static constexpr bool cooperative = wanted<LocationTarget> || wanted<WeightTarget>;
  static constexpr int resident_blocks = 2;
  using real = typename Points::real;
  using index = typename Shape::index;
  using point = typename Points::point;
  using place = typename team_numbering<Shape, 4>::place;

  team_numbering<Shape, 4> teams;
  Points points;
  attended_values<Shape, T> values;
  reader<real, joined_heads<Shape>, 3, Upstream> upstream;
  Sums d_values;
  writer<run_shape<index, 2, 5>, LocationTarget> d_locations;
  writer<single<Shape>, WeightTarget> d_weights;
  index channels;
  bool for_points;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const place own = teams.template place_of<attention_gradients_kernel>(block, thread);
    points.for_each(own.at, [&](const point& next) {
      if (cooperative && for_points) write_gradients(own, next);
      scatter(own, next);
    });
  }

  STRIDA_KERNEL void write_gradients(const place& own, const point& of) const {
    registers<real, 4> dots{};
    teams.for_each_run(own, [&](const auto& at, int) {
      of.taps.add_dots(dots, values.fetch(of, of.taps.drawn_in(), at),
                       upstream(join_heads(at, channels)), Shape::width);
    });
    registers<real, 3> sums{of.taps.weigh(dots, 0), of.taps.weigh(dots, 1), of.taps.weigh(dots)};
    teams.template add_up<Gpu>(sums);
    if (own.member != 0 || own.end == 0) return;
    // The derivatives are by half of the location.
    const real factor = of.taps.touches_image() ? 2 * of.attention : 0;
    d_locations(registers<index, 6>{of.at[0], of.at[1], of.at[2], of.at[3], of.at[4], 0}, 2,
                registers<real, 2>{factor * sums[0], factor * sums[1]});
    write_element(d_weights, of.at, sums[2]);
  }

  STRIDA_KERNEL void scatter(const place& own, const point& from) const {
    const auto stride = [&](int axis) { return static_cast<index>(d_values.strides[axis]); };
    const index origin = own.at[0] * stride(0) + from.first * stride(1) + own.at[2] * stride(2);
    d_values.with_adder([&](const auto& add) {
      teams.for_each_channel(own, [&](const auto& at) {
        from.taps.scatter(from.attention * upstream.element(join_heads(at, channels)),
                          origin + at[3] * stride(3), values.row_steps(stride(1), from.cols), add);
      });
    });
  }
};

/// `value` is read only for the gradients of the locations and the weights.
template <class Gpu, class Real, class Value, class Locations, class Weights, class Upstream,
          class ValueTarget, class LocationTarget, class WeightTarget>
void attention_gradients(context<Gpu>& ctx, const deformable_attention_op<Real>& op,
                         const dims<3>& shape, const Value& value, const Locations& locations,
                         const Weights& weights, const Upstream& upstream,
                         const ValueTarget& d_value, const LocationTarget& d_locations,
                         const WeightTarget& d_weights) {
  using T = typename Value::value_type;
  const dims<5> points = weights.shape();
  const dims<4> heads{points[0], points[1], points[2], shape[2] / points[2]};
  const bool gathered =
      gather_value_gradient(ctx, op, shape, locations, weights, upstream, d_value);
  const bool fits = fits_narrow(shape, points, value, locations, weights, upstream, d_value,
                                d_locations, d_weights);
  with_head_runs<T>(fits, heads[3], [&]<class Shape>(Shape) {
    using index = typename Shape::index;
    using sums = sums_for<Gpu, Real, Shape, 4>;
    const auto visit_points = [&](const sums& d_values, bool for_points) {
      launch_teams(
          ctx,
          attention_gradients_kernel<Gpu, Shape, attention_points<Real, index, Locations, Weights>,
                                     T, Upstream, sums, LocationTarget, WeightTarget>{
              attention_teams<Shape>(heads, heads[3]),
              {op, locations, weights, points},
              value,
              upstream,
              d_values,
              d_locations,
              d_weights,
              static_cast<index>(heads[3]),
              for_points});
    };
    const double terms = static_cast<double>(points[1]) * static_cast<double>(points[4]);
    const bool together = !share_memory(d_value, d_locations) && !share_memory(d_value, d_weights);
    if (!gathered) {
      scatter_into<sums>(ctx, d_value, 3, terms,
                         [&](const sums& to) { visit_points(to, together && to.is_first_pass()); });
    }
    const bool points_wanted = wanted<LocationTarget> || wanted<WeightTarget>;
    if (points_wanted && (gathered || !together)) visit_points(sums{}, true);
  });
}

}  // namespace strida::detail::gpu
