#pragma once

#include <strida/gpu/box_iou.hpp>
#include <strida/gpu/kernels/boxes/nms.hpp>
#include <strida/gpu/kernels/boxes/soft_nms.hpp>
#include <strida/ops/boxes/box_forms.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Kind>
void suppress(context<Gpu>& ctx, const nms_problem<Real, Kind>& problem) {
  suppress_in_chunks(ctx, problem);
}

template <class Gpu, class Real>
void suppress(context<Gpu>& ctx, const soft_nms_problem<Real>& problem) {
  ctx.launch(1, soft_nms_kernel<Gpu, Real>{problem, ctx.memory.template take<Real>(problem.count),
                                           ctx.memory.template take<bool>(problem.count)});
}

}  // namespace strida::detail::gpu
