#pragma once

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/boxes/nms.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R, class Kind>
struct nms_kernels {
  static void suppress(context& ctx, const nms_problem<R, Kind>& problem);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/boxes/nms/schedule.hpp>
#endif
