#pragma once

#include <strida/cpu/box_iou.hpp>
#include <strida/cpu/kernels/boxes/nms/interface.hpp>
#include <strida/cpu/kernels/boxes/soft_nms/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Kind>
void suppress(context& ctx, const nms_problem<R, Kind>& problem) {
  nms_kernels<R, Kind>::suppress(ctx, problem);
}

template <class R>
void suppress(context& ctx, const soft_nms_problem<R>& problem) {
  soft_nms_kernels<R>::suppress(ctx, problem);
}

}  // namespace strida::detail::STRIDA_CPU
