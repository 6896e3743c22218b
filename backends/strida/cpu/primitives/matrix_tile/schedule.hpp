#pragma once

#include <strida/cpu/primitives/matrix_tile.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/primitives/matrix_tile/products.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R, class Terms>
auto row_multiplier(const context& ctx) {
  return kernel_for(ctx, baseline::multiply_rows<R, Terms>, avx2::multiply_rows<R, Terms>,
                    avx512::multiply_rows<R, Terms>);
}

template <class R>
matrix_kernels<R> matrix_kernels<R>::of(const context& ctx) {
  const int64_t widest =
      kernel_for(ctx, baseline::widest_tile * baseline::lanes<R>,
                 avx2::widest_tile * avx2::lanes<R>, avx512::widest_tile * avx512::lanes<R>);
  return {row_multiplier<R, int64_t>(ctx), row_multiplier<R, term_runs>(ctx),
          kernel_for(ctx, baseline::add_outer_products<R>, avx2::add_outer_products<R>,
                     avx512::add_outer_products<R>),
          round_up(widest, column_unit<R>)};
}

}  // namespace strida::detail::STRIDA_CPU
