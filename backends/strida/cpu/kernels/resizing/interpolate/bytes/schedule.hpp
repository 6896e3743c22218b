#pragma once

#include <cstring>
#include <strida/cpu/kernels/resizing/interpolate/bands.hpp>
#include <strida/cpu/kernels/resizing/interpolate/bytes/interface.hpp>
#include <strida/cpu/kernels/resizing/interpolate/bytes/job.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/resizing/interpolate/bytes/kernels.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// (image, plane, row, element), or nothing if pixels of `channels` are not packed in rows.
template <class T>
view<T, 4> as_byte_rows(const view<T, 4>& array, int64_t channels) {
  if ((array.extent(3) > 1 && array.stride(3) != channels) ||
      (channels > 1 && array.stride(1) != 1))
    return {};
  return {
      {},
      array.data(),
      {array.extent(0), array.extent(1) / channels, array.extent(2), array.extent(3) * channels},
      {array.stride(0), array.stride(1), array.stride(2), 1}};
}

inline bool halves(const band_matrix<float>& matrix) {
  for (int64_t output = 0; output < matrix.outputs; ++output) {
    const auto& row = matrix.rows[output];
    if (row.first != 2 * output || row.count != 2 || row.weight[0] != 0.5F || row.weight[1] != 0.5F)
      return false;
  }
  return true;
}

STRIDA_CPU_DEFINITION bool resize_bytes(context& ctx, const resize_op<float>& op,
                                        const view<const std::uint8_t, 4>& in,
                                        const view<std::uint8_t, 4>& out) {
  constexpr int64_t widest_vector = 32;
  constexpr int64_t least_rows = 8;  // that repay the tables
  const int64_t channels = in.stride(3) == 1 ? 1 : in.extent(1);
  const auto from = as_byte_rows(in, channels);
  const auto to = as_byte_rows(out, channels);
  if (from.extent(3) < widest_vector || from.extent(3) > 1 << 30 || to.extent(2) < least_rows ||
      (op.rows.copies() && op.cols.copies()))
    return false;
  const workspace::scope scope(ctx.memory);
  const band_writer<float> write = band_writer_for<float>(ctx);
  const byte_resize job{tabulate(ctx, write, op.rows), tabulate(ctx, write, op.cols), from, to,
                        channels};
  const auto blends_two = [](const band_matrix<float>& matrix) {
    return matrix.most_taps() <= 2 && fixed_weights::largest_weight(matrix) > 0;
  };
  const bool is_positive =
      op.cols.mode == resize_mode::bilinear || op.cols.mode == resize_mode::area;
  const bool looks_up = kernel_for(ctx, baseline::has_table_look_ups, avx2::has_table_look_ups);
  if (looks_up && channels <= 4 && halves(job.vertical) && halves(job.horizontal)) {
    kernel_for(ctx, baseline::byte_halvers[channels - 1], avx2::byte_halvers[channels - 1])(ctx,
                                                                                            job);
    return true;
  }
  if (is_positive && looks_up && blends_two(job.vertical) && blends_two(job.horizontal)) {
    kernel_for(ctx, baseline::two_tap_resizer::run, avx2::two_tap_resizer::run)(ctx, job);
    return true;
  }
  return kernel_for(ctx, baseline::many_tap_resizer::run, avx2::many_tap_resizer::run)(ctx, job);
}

}  // namespace strida::detail::STRIDA_CPU
