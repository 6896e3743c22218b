#pragma once

#include <algorithm>
#include <strida/cpu/kernels/sampling/grid_sample/bytes/interface.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/planar/interface.hpp>
#include <strida/cpu/primitives/bilinear.hpp>
// After its interface, which may bring a schedule that needs it.
#include <strida/cpu/kernels/sampling/grid_sample/planar/chunks.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sampling/grid_sample/bytes/kernels.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

STRIDA_CPU_DEFINITION bool sample_bytes(context& ctx, const grid_sample_op<float>& op,
                                        const view<const std::uint8_t, 4>& in,
                                        const source<float, 4>& grid,
                                        const view<std::uint8_t, 4>& out) {
  const int64_t channels = in.stride(3) == 1 ? 1 : in.extent(1);  // in a pixel
  const auto has_packed_rows = [](const auto& array, int64_t together) {
    return array.stride(3) == together && (together == 1 || array.stride(1) == 1) &&
           (array.extent(2) == 1 || array.stride(2) >= together * array.extent(3));
  };
  if (op.options.mode != interpolation::bilinear || in.extent(1) > 4 || in.extent(2) < 2 ||
      in.extent(3) < 2 || out.size() == 0 || has_tiny_images(out.shape()) ||
      !has_packed_rows(in, channels) ||
      !(has_packed_rows(out, channels) || has_packed_rows(out, 1)) ||
      !fits_32_bits(in.shape(), in.strides()) ||
      !kernel_for(ctx, baseline::has_table_look_ups, avx2::has_table_look_ups))
    return false;
  kernel_for(ctx, baseline::byte_samplers[channels - 1], avx2::byte_samplers[channels - 1])(
      ctx, op, in, grid, out);
  return true;
}

}  // namespace strida::detail::STRIDA_CPU
