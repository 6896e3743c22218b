#pragma once

#include <strida/cpu/box_iou.hpp>
#include <strida/cpu/kernels/boxes/nms/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Kind>
void suppress(context& ctx, const nms_problem<R, Kind>& problem) {
  nms_kernels<R, Kind>::suppress(ctx, problem);
}

}  // namespace strida::detail::STRIDA_CPU
