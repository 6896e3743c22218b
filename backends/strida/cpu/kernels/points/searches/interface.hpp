#pragma once

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/points/searches.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct point_kernels {
  static void farthest(context& ctx, const farthest_job<R>& job, int32_t* out);
  static void neighbours(context& ctx, const neighbour_job<R>& job);
  /// Empty for clouds of more than three coordinates, which a tree does not help.
  static tensor<int32_t, 1> keep_trees(context& ctx, const cloud_list<R>& given);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/points/searches/schedule.hpp>
#endif
