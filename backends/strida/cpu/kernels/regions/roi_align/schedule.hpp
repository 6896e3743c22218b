#pragma once

#include <strida/cpu/engine/pointwise.hpp>
#include <strida/cpu/kernels/regions/roi_align/interface.hpp>
#include <strida/cpu/kernels/regions/roi_align/tasks.hpp>

namespace strida::detail::STRIDA_CPU {

/// In a channels-last image, a cache line holds a channel of many groups, and a task wants one. So
/// the planes are set apart, unless the taps are too few to meet in any line.
template <class R>
bool separates_groups(const roi_tasks<R>& tasks, const dims<5>& shape, const dims<5>& strides) {
  return shape[2] > 1 && strides[2] == 1 && tasks.repays_packing(double{cache_line} / sizeof(R));
}

template <class R>
void roi_align_kernels<R>::forward(context& ctx, const roi_align_op<R>& op,
                                   const view<const R, 2>& rois, const source<R, 5>& in,
                                   const sink<R, 4>& out, int moved_axis) {
  const workspace::scope scope(ctx.memory);
  roi_tasks<R> tasks(ctx, op, rois);
  if (!separates_groups(tasks, in.shape, in.strides))
    return tasks.forward(ctx, in, out, moved_axis);
  const auto planes = temporary<R>(ctx, in.shape);
  in.fill(ctx, {}, planes);
  tasks.forward(ctx, make_source<R>(ctx, to_node(planes), in.shape), out, moved_axis);
}

template <class R>
void roi_align_kernels<R>::backward(context& ctx, const roi_align_op<R>& op,
                                    const view<const R, 2>& rois, const source<R, 4>& upstream,
                                    const sink<R, 5>& d_input) {
  const workspace::scope scope(ctx.memory);
  roi_tasks<R> tasks(ctx, op, rois);
  const dims<5>& shape = d_input.shape;
  if (shape[2] == 1 || d_input.strides[2] != 1) return tasks.backward(ctx, upstream, d_input);
  // Every line of the gradient is written, however few the taps.
  const auto planes = temporary<R>(ctx, shape);
  tasks.backward(ctx, upstream, make_sink<R>(ctx, make_target(planes, false)));
  const int64_t rows = ceil_div(256, shape[4]);
  const tiling<5> bands(shape, {1, shape[1], shape[2], rows, shape[4]});
  team(ctx, bands.count(), planes.size()).run([&](int, int64_t task) {
    const auto [at, size] = bands[task];
    d_input.write(at, view<const R, 5>({}, &planes[at], size, planes.strides()));
  });
}

}  // namespace strida::detail::STRIDA_CPU
