#pragma once

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/boxes/soft_nms.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct soft_nms_kernels {
  static void suppress(context& ctx, const soft_nms_problem<R>& problem);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/boxes/soft_nms/schedule.hpp>
#endif
