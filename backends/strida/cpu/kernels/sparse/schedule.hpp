#pragma once

#include <strida/cpu/kernels/sparse/interface.hpp>
#include <strida/cpu/kernels/sparse/links.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sparse/kernels.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class T>
void sparse_kernels<T>::gather(context& ctx, const site_list& sites, const view<const T, 5>& dense,
                               const sink<R, 2>& out) {
  kernel_for(ctx, baseline::gather_sites<T, R>, avx2::gather_sites<T, R>)(ctx, sites, dense, out);
}

template <class T>
void sparse_kernels<T>::scatter(context& ctx, const site_list& sites,
                                const view<const T, 2>& values, const sink<R, 5>& out) {
  kernel_for(ctx, baseline::scatter_sites<T, R>, avx2::scatter_sites<T, R>)(ctx, sites, values,
                                                                            out);
}

template <class T>
void sparse_kernels<T>::pool(context& ctx, const sparse_max_pool3d_op& op,
                             const view<const T, 2>& values, bool names_first,
                             const sink<R, 2>& out) {
  const auto pool_rows =
      kernel_for(ctx, baseline::pool_rows<T, R>, avx2::pool_rows<T, R>, avx512::pool_rows<T, R>);
  const auto name_first =
      kernel_for(ctx, baseline::name_first_maxima<T, R>, avx2::name_first_maxima<T, R>);
  produce_tiles(ctx, out, 4, [&](const box<2>& part, R* tile) {
    pool_rows(op, values, part, tile);
    if (names_first) name_first(op, values, part, tile);
  });
}

template <class T, class G>
void sparse_gradient_kernels<T, G>::route(context& ctx, const sparse_max_pool3d_op& op,
                                          const view<const T, 2>& values,
                                          const view<const R, 2>& maxima,
                                          const view<const G, 2>& upstream,
                                          const sink<R, 2>& d_values) {
  const auto kernel =
      op.options.ties == ties::first
          ? kernel_for(ctx, baseline::route_gradient<true, T, G, R>,
                       avx2::route_gradient<true, T, G, R>, avx512::route_gradient<true, T, G, R>)
          : kernel_for(ctx, baseline::route_gradient<false, T, G, R>,
                       avx2::route_gradient<false, T, G, R>,
                       avx512::route_gradient<false, T, G, R>);
  produce_tiles(ctx, d_values, 4, [&](const box<2>& part, R* tile) {
    kernel(op.outputs_of, values, maxima, upstream, part, tile);
  });
}

}  // namespace strida::detail::STRIDA_CPU
