#pragma once

// The tensor cores. They take bfloat16 from sm_80 on.

#include <mma.h>

#include <strida/cuda/executor.hpp>

namespace strida::detail::gpu {

template <>
struct matrix_unit<cuda_runtime> {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  template <class T>
  static constexpr bool takes = std::same_as<T, half>;
#else
  template <class T>
  static constexpr bool takes = narrow_float<T>;
#endif

  using sums = nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float>;

  STRIDA_KERNEL static void clear(sums& each) { nvcuda::wmma::fill_fragment(each, 0.0F); }

  template <bool DepthOuter, class T, int Most>
  STRIDA_KERNEL static void add_products(sums (&to)[Most], int count, const T* a, const T* b,
                                         int pitch, int /*lane*/) {
    namespace wmma = nvcuda::wmma;
    using native = std::conditional_t<std::same_as<T, half>, ::__half, ::__nv_bfloat16>;
    using a_layout = std::conditional_t<DepthOuter, wmma::col_major, wmma::row_major>;
    using b_layout = std::conditional_t<DepthOuter, wmma::row_major, wmma::col_major>;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, native, a_layout> rows;
    wmma::load_matrix_sync(rows, reinterpret_cast<const native*>(a), pitch);
    STRIDA_UNROLL
    for (int i = 0; i < Most; ++i) {
      if (i >= count) break;
      wmma::fragment<wmma::matrix_b, 16, 16, 16, native, b_layout> columns;
      wmma::load_matrix_sync(
          columns, reinterpret_cast<const native*>(b) + i * 16 * (DepthOuter ? 1 : pitch), pitch);
      wmma::mma_sync(to[i], rows, columns, to[i]);
    }
  }

  STRIDA_KERNEL static void store(float* to, int pitch, const sums& each, int /*lane*/) {
    nvcuda::wmma::store_matrix_sync(to, each, pitch, nvcuda::wmma::mem_row_major);
  }
};

}  // namespace strida::detail::gpu
