#pragma once

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/ranking/topk.hpp>

namespace strida::detail::STRIDA_CPU {

template <class T>
struct topk_kernels {
  /// Both arrays are row-major.
  static void rank(context& ctx, const topk_op<T>& op, const view<const T, 2>& lines,
                   const view<int32_t, 2>& places);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/ranking/topk/schedule.hpp>
#endif
