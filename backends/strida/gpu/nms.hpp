#pragma once

#include <strida/gpu/box_iou.hpp>
#include <strida/gpu/kernels/boxes/nms.hpp>
#include <strida/ops/boxes/box_forms.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, class Kind>
void suppress(context<Gpu>& ctx, const nms_problem<Real, Kind>& problem) {
  suppress_in_chunks(ctx, problem);
}

}  // namespace strida::detail::gpu
