#pragma once

#include <strida/cpu/primitives/matrix_tile.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/matrix_tile/products.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
matrix_kernels<R> matrix_kernels<R>::of(const context& ctx) {
  return {
      kernel_for(ctx, baseline::add_products<R>, avx2::add_products<R>, avx512::add_products<R>),
      kernel_for(ctx, baseline::add_outer_products<R>, avx2::add_outer_products<R>,
                 avx512::add_outer_products<R>)};
}

}  // namespace strida::detail::STRIDA_CPU
