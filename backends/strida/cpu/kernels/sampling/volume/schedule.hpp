#pragma once

#include <strida/cpu/kernels/sampling/planar/interface.hpp>
#include <strida/cpu/kernels/sampling/volume/interface.hpp>
#include <strida/cpu/primitives/bilinear.hpp>
#include <strida/cpu/primitives/generic.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sampling/volume/tasks.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// Interleaving a voxel costs about half as much as sampling a point from separate planes.
inline bool repays_cells(const dims<5>& input, const dims<5>& out) {
  return input[1] >= 6 && !has_tiny_images(out) && 2 * plane_size(out) >= plane_size(input) &&
         plane_size(input) < highest<int32_t>;
}

template <class T>
void volume_kernels<T>::sample(context& ctx, const sample_volume_op<R>& op,
                               const view<const T, 5>& input, const source<R, 5>& grid,
                               const sink<R, 5>& out) {
  if (!fits_32_bits(input.shape(), input.strides()))
    return generic_forward(ctx, op, out, read_elements<R>(input), grid.whole(ctx));
  if (!repays_cells(input.shape(), out.shape))
    return planar_kernels<T, 3>::sample(ctx, {op.axes, op.nearest}, input, grid, out);
  kernel_for(ctx, baseline::sample_volume<R>, avx2::sample_volume<R>)(
      ctx, op, make_source<R>(ctx, input, input.shape()), grid, out);
}

template <class T>
void volume_kernels<T>::input_gradient(context& ctx, const sample_volume_op<R>& op,
                                       const source<R, 5>& upstream, const source<R, 5>& grid,
                                       const sink<R, 5>& d_input) {
  if (!fits_32_bits(d_input.shape, row_major(d_input.shape))) {
    return sum_into(ctx, d_input, [&](const auto& sums) {
      generic_backward(ctx, op, upstream, view<const R, 5>(), grid.whole(ctx), sums,
                       ignored_gradient<5>{});
    });
  }
  const bool has_cells =
      d_input.shape[1] >= 4 && d_input.strides[1] == 1 && !has_tiny_images(d_input.shape);
  if (!has_cells && !repays_cells(d_input.shape, upstream.shape))
    return planar_kernels<R, 3>::input_gradient(ctx, {op.axes, op.nearest}, upstream, grid,
                                                d_input);
  kernel_for(ctx, baseline::volume_gradient<R>, avx2::volume_gradient<R>)(ctx, op, upstream, grid,
                                                                          d_input);
}

template <class T>
void volume_kernels<T>::grid_gradient(context& ctx, const sample_volume_op<R>& op,
                                      const view<const T, 5>& input, const source<R, 5>& upstream,
                                      const source<R, 5>& grid, const sink<R, 5>& d_grid) {
  if (!fits_32_bits(input.shape(), input.strides())) {
    return sum_into(ctx, d_grid, [&](const auto& sums) {
      generic_backward(ctx, op, upstream, read_elements<R>(input), grid.whole(ctx),
                       ignored_gradient<5>{}, sums);
    });
  }
  if (!repays_cells(input.shape(), upstream.shape))
    return planar_kernels<T, 3>::grid_gradient(ctx, {op.axes, op.nearest}, input, upstream, grid,
                                               d_grid);
  kernel_for(ctx, baseline::volume_slopes<R>, avx2::volume_slopes<R>)(
      ctx, op, make_source<R>(ctx, input, input.shape()), upstream, grid, d_grid);
}

}  // namespace strida::detail::STRIDA_CPU
