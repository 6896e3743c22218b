#pragma once

#include <strida/cpu/kernels/resizing/interpolate/band_matrix.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/resizing/interpolate/bands.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
band_writer<R> band_writer_for(const context& ctx) {
  return kernel_for(ctx, baseline::write_bands<R>, avx2::write_bands<R>);
}

}  // namespace strida::detail::STRIDA_CPU
