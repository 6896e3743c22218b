#pragma once

// The input's gradient from sorted samples. A linear point is one sample, which reaches its whole
// cell. In the other modes each tap is a sample that reaches one pixel.

#include <strida/gpu/kernels/sampling/grid_sample/sampler.hpp>
#include <strida/gpu/primitives/sorted_samples.hpp>

namespace strida::detail::gpu {

template <class Real, int Axes>
int samples_in_point(const sampling<Real, Axes>& how) {
  return how.mode == interpolation::bicubic ? 16 : 1;
}

/// `shape` is the result's.
template <class Real, int Axes>
int64_t samples_in_image(const sampling<Real, Axes>& how, const dims<Axes + 2>& shape) {
  return product(shape) / (shape[0] * shape[1]) * samples_in_point(how);
}

template <class Sampler>
struct list_points_body {
  using real = typename Sampler::real;
  static constexpr int axes = Sampler::axes;
  run_numbering<typename Sampler::shape, Sampler::rank> points;
  Sampler sampler;
  image_cells<axes> cells;
  sample_list<real> list;

  STRIDA_KERNEL void operator()(int64_t point) const {
    const auto at = points.start(point);
    const auto taps = sampler.point_at(at);
    const auto source = static_cast<int32_t>(point);
    if (sampler.how.mode != interpolation::bicubic) {
      if (!taps.first_two.touches_image()) return list.skip(point);
      sample_record<real> record{{0, 0, 1}, source};
      STRIDA_UNROLL
      for (int axis = 0; axis < axes; ++axis)
        record.shares[axis] = taps.first_two.along[axis].weight[1];
      return list.put(point, cell_of(at, taps.first_two, 0), record);
    }
    int64_t sample = 16 * point;
    sampler.for_each_part(taps, [&](const auto& part) {
      STRIDA_UNROLL
      for (int corner = 0; corner < 4; ++corner, ++sample) {
        part.inside(corner)
            ? list.put(sample, cell_of(at, part, corner), {{0, 0, part.weight(corner)}, source})
            : list.skip(sample);
      }
    });
  }

  STRIDA_KERNEL int32_t cell_of(typename Sampler::position at, const typename Sampler::part& part,
                                int corner) const {
    STRIDA_UNROLL
    for (int axis = 0; axis < axes; ++axis)
      at[axes + 1 - axis] = part.along[axis].pixel[corner >> axis & 1];
    return cells(at).cell;
  }
};

/// The sort is paid for once, and atomics for each channel. They are cheapest in one pass, and
/// where a pixel's channels share sectors.
template <class Gpu, class Real, int Axes, class Gradient>
bool pays_to_gather(const context<Gpu>& ctx, const sampling<Real, Axes>& how,
                    const dims<Axes + 2>& shape, const Gradient& d_input) {
  auto cells = static_cast<double>(shape[0]);
  for (const auto& axis : how.axes) cells *= static_cast<double>(axis.length + 1);
  if (!sample_list<Real>::can_hold(shape[0] * samples_in_image(how, shape), cells)) return false;
  if (ctx.determinism == determinism::exact) return shape[1] > 4;
  return shape[1] >= 16 && d_input.stride(1) != 1;
}

template <class Gpu, class Real, int Axes, class Grid, class Upstream, class Target>
void gather_input_gradient(context<Gpu>& ctx, const sampling<Real, Axes>& how,
                           const dims<Axes + 2>& shape, const Grid& grid, const Upstream& upstream,
                           const Target& target) {
  using sampler = general_sampler<Real, Axes, Grid>;
  const image_cells<Axes> cells(target.out.shape());
  const int64_t in_image = samples_in_image(how, shape);
  const sample_list<Real> list(ctx, shape[0] * in_image, shape[0] * cells.steps[Axes]);
  dims<Axes + 2> points = shape;
  points[1] = 1;
  ctx.for_each_index(product(points), list_points_body<sampler>{
                                          {points, row_major(points)}, {how, grid}, cells, list});
  gather_samples<Axes, 1>(ctx, list, in_image, how.mode == interpolation::bilinear ? 1 << Axes : 1,
                          rows_of<Real>(ctx, upstream, shape, 1, shape[1]), cells, target);
}

}  // namespace strida::detail::gpu
