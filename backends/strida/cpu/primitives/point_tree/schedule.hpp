#pragma once

#include <algorithm>
#include <strida/cpu/primitives/point_tree.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/point_tree/build.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
void point_tree<R>::build(context& ctx, const cloud_list<R>& clouds, const point_tree* trees) {
  kernel_for(ctx, baseline::tree_builder<R>::run, avx2::tree_builder<R>::run)(ctx, clouds, trees);
}

}  // namespace strida::detail::STRIDA_CPU
