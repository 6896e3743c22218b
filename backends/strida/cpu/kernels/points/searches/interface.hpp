#pragma once

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/points/searches.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct point_kernels {
  /// `out` is (clouds, count).
  static void farthest(context& ctx, const cloud_list<R>& clouds, int64_t count, int32_t* out);
  /// `out` is (queries, k).
  static void neighbours(context& ctx, const neighbours_op<R>& op, const cloud_list<R>& clouds,
                         const cloud_list<R>& queries, int64_t k, int32_t* out);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/points/searches/schedule.hpp>
#endif
