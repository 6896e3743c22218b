#pragma once

#include <strida/cpu/kernels/regions/roi_align/interface.hpp>
#include <strida/cpu/kernels/regions/roi_align/tasks.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
void roi_align_kernels<R>::forward(context& ctx, const roi_align_op<R>& op,
                                   const view<const R, 2>& rois, const source<R, 5>& in,
                                   const sink<R, 4>& out, int moved_axis) {
  const workspace::scope scope(ctx.memory);
  roi_tasks<R>(ctx, op, rois).forward(ctx, in, out, moved_axis);
}

template <class R>
void roi_align_kernels<R>::backward(context& ctx, const roi_align_op<R>& op,
                                    const view<const R, 2>& rois, const source<R, 4>& upstream,
                                    const sink<R, 5>& d_input) {
  const workspace::scope scope(ctx.memory);
  roi_tasks<R>(ctx, op, rois).backward(ctx, upstream, d_input);
}

}  // namespace strida::detail::STRIDA_CPU
