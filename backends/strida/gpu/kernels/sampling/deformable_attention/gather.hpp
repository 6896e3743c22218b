#pragma once

// The values' gradient from sorted samples. Each head of each image has the cells of every level.

#include <strida/gpu/kernels/sampling/deformable_attention/points.hpp>
#include <strida/gpu/primitives/sorted_samples.hpp>

namespace strida::detail::gpu {

struct level_cells {
  static constexpr int most_levels = deformable_attention_op<float>::max_levels;

  struct level {
    int32_t first_pixel = highest<int32_t>;
    int32_t cols = 1;
    int32_t first_cell = 0;
  };
  level levels[most_levels];
  int64_t in_head = 0;
  int64_t heads;

  template <class Real>
  level_cells(const deformable_attention_op<Real>& op, const dims<5>& points) : heads(points[2]) {
    for (int number = 0; number < points[3]; ++number) {
      const auto& axes = op.levels[number].sampler.axes;
      levels[number] = {static_cast<int32_t>(op.levels[number].first),
                        static_cast<int32_t>(axes[0].length), static_cast<int32_t>(in_head)};
      in_head += (axes[0].length + 1) * (axes[1].length + 1);
    }
  }

  STRIDA_KERNEL int32_t cell(int64_t image, int64_t head, const level& on, int32_t row,
                             int32_t col) const {
    return static_cast<int32_t>((image * heads + head) * in_head) + on.first_cell +
           (row + 1) * (on.cols + 1) + col + 1;
  }

  /// `at` is (b, pixel, head, _).
  template <class Index>
  STRIDA_KERNEL pixel_cell operator()(const registers<Index, 4>& at) const {
    level on = levels[0];
    STRIDA_UNROLL
    for (int number = 1; number < most_levels; ++number) {
      if (at[1] >= levels[number].first_pixel) on = levels[number];
    }
    const int32_t pixel = static_cast<int32_t>(at[1]) - on.first_pixel;
    return {cell(at[0], at[2], on, pixel / on.cols, pixel % on.cols), on.cols + 1, 0};
  }
};

template <class Points>
struct list_attention_body {
  run_numbering<one_element, 5> numbering;
  Points points;
  level_cells cells;
  sample_list<typename Points::real> list;

  STRIDA_KERNEL void operator()(int64_t sample) const {
    const auto at = numbering.start(sample);
    const auto point = points(at);
    if (!point.taps.touches_image()) return list.skip(sample);
    const auto& [x, y] = point.taps.along;
    list.put(sample,
             cells.cell(at[0], at[2], cells.levels[at[3]], static_cast<int32_t>(y.pixel[0]),
                        static_cast<int32_t>(x.pixel[0])),
             {{x.weight[1], y.weight[1], point.attention},
              static_cast<int32_t>((at[0] * points.shape[1] + at[1]) * cells.heads + at[2])});
  }
};

template <class Gpu, class Real, class Locations, class Weights, class Upstream>
bool gather_value_gradient(context<Gpu>&, const deformable_attention_op<Real>&, const dims<3>&,
                           const Locations&, const Weights&, const Upstream&, no_gradient) {
  return true;
}

/// Returns false if the gradient is left to be scattered: with atomics, and for sizes that the
/// sorted samples cannot hold.
template <class Gpu, class Real, class Locations, class Weights, class Upstream, class Out>
bool gather_value_gradient(context<Gpu>& ctx, const deformable_attention_op<Real>& op,
                           const dims<3>& shape, const Locations& locations, const Weights& weights,
                           const Upstream& upstream, const gradient_target<Out>& target) {
  const dims<5> points = weights.shape();
  const level_cells cells(op, points);
  const int64_t channels = target.out.extent(3);
  const double cell_count =
      static_cast<double>(points[0] * points[2]) * static_cast<double>(cells.in_head);
  if (ctx.determinism == determinism::atomics || channels % gathered_channels != 0 ||
      !sample_list<Real>::can_hold(product(points), cell_count))
    return false;
  const sample_list<Real> list(ctx, product(points), static_cast<int64_t>(cell_count));
  if (list.count > 0) {
    ctx.for_each_index(
        list.count,
        list_attention_body<attention_points<Real, int64_t, Locations, Weights>>{
            {points, row_major(points)}, {op, locations, weights, points}, cells, list});
  }
  gather_samples<2, 3>(ctx, list, list.count > 0 ? points[1] * points[4] : 0, 4,
                       rows_of<Real>(ctx, upstream, shape, 2, channels), cells, target);
  return true;
}

}  // namespace strida::detail::gpu
