#pragma once

#include <strida/gpu/kernels/sampling/deformable_attention/points.hpp>

namespace strida::detail::gpu {

template <class Shape, class Points, class T, class Target>
struct attend_kernel {
  using real = typename Points::real;
  team_numbering<Shape, 4> teams;
  Points points;
  attended_values<Shape, T> values;
  writer<joined_heads<Shape>, Target> out;
  typename Shape::index channels;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    teams.for_each_run(
        teams.template place_of<attend_kernel>(block, thread), [&](const auto& at, int) {
          registers<real, Shape::width> sum{};
          points.for_each(at, [&](const typename Points::point& point) {
            registers<real, Shape::width> sample{};
            point.taps.blend(sample, values.fetch(point, point.taps, at));
            add_scaled(sum, point.taps.touches_image() ? point.attention : 0, sample);
          });
          out(join_heads(at, channels), Shape::width, sum);
        });
  }
};

template <class Gpu, class Real, class Value, class Locations, class Weights, class Target>
void attend(context<Gpu>& ctx, const deformable_attention_op<Real>& op, const Value& value,
            const Locations& locations, const Weights& weights, const Target& target) {
  using T = typename Value::value_type;
  const dims<4> heads{value.extent(0), target.out.extent(1), value.extent(2), value.extent(3)};
  const bool fits = fits_narrow(weights.shape(), value, locations, weights, target);
  with_head_runs<T>(fits, heads[3], [&]<class Shape>(Shape) {
    using index = typename Shape::index;
    launch_teams(ctx,
                 attend_kernel<Shape, attention_points<Real, index, Locations, Weights>, T, Target>{
                     attention_teams<Shape>(heads, 1),
                     {op, locations, weights, weights.shape()},
                     value,
                     target,
                     static_cast<index>(heads[3])});
  });
}

}  // namespace strida::detail::gpu
