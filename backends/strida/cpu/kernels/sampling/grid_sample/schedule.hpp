#pragma once

// Chooses between the kernels for separate planes and those for packed pixels or voxels. Arrays too
// large for either take the operator's own formulas.

#include <strida/cpu/kernels/sampling/grid_sample/bands.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/gather.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/interface.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/planar/interface.hpp>
#include <strida/cpu/primitives/bilinear.hpp>
#include <strida/cpu/primitives/generic.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sampling/grid_sample/kernels.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class T, class R>
bool reads_by_planes(const grid_sample_op<R>& op, const view<const T, 4>& input,
                     const dims<4>& out) {
  const int64_t reads = plane_size(out) * (is_nearest(op) ? 1 : 4);
  return op.options.mode != interpolation::bicubic &&
         (has_tiny_images(out) ||
          gather_plan::choose_method(input.shape(), input.strides(), reads, sizeof(T)) ==
              gather_method::across_points);
}

template <class R>
bool sums_by_planes(const grid_sample_op<R>& op, const dims<4>& out, const sink<R, 4>& d_input) {
  const bool few_points = 4 * plane_size(out) < plane_size(d_input.shape) && sums_in_place(d_input);
  return op.options.mode != interpolation::bicubic &&
         (out[1] < 3 || few_points || (has_tiny_images(out) && has_tiny_images(d_input.shape)));
}

/// Packing a voxel costs about half as much as sampling a point from separate planes.
inline bool repays_packing(const dims<5>& input, const dims<5>& out) {
  return input[1] >= 6 && !has_tiny_images(out) && 2 * plane_size(out) >= plane_size(input) &&
         plane_size(input) < highest<int32_t>;
}

template <class T, class R>
bool reads_by_planes(const sample_volume_op<R>&, const view<const T, 5>& input,
                     const dims<5>& out) {
  return !repays_packing(input.shape(), out);
}

template <class R>
bool sums_by_planes(const sample_volume_op<R>&, const dims<5>& out, const sink<R, 5>& d_input) {
  const bool is_packed =
      d_input.shape[1] >= 4 && d_input.strides[1] == 1 && !has_tiny_images(d_input.shape);
  return !is_packed && !repays_packing(d_input.shape, out);
}

template <class T, int Rank>
void grid_sample_kernels<T, Rank>::forward(context& ctx, const op_type& op,
                                           const view<const T, Rank>& input,
                                           const source<R, Rank>& grid, const sink<R, Rank>& out) {
  if (!fits_32_bits(input.shape(), input.strides()))
    return generic_forward(ctx, op, out, read_elements<R>(input), grid.whole(ctx));
  if (reads_by_planes(op, input, out.shape))
    return planar_kernels<T, Rank - 2>::forward(ctx, {op.axes, is_nearest(op)}, input, grid, out);
  if constexpr (Rank == 4) {
    const auto* const passes = kernel_for(ctx, baseline::sampling<T, R>, avx2::sampling<T, R>);
    sample_in_chunks(ctx, passes[static_cast<int>(op.options.mode)], op, input,
                     make_source<T>(ctx, input, input.shape()), grid, out);
  } else {
    kernel_for(ctx, baseline::sample_volume<R>, avx2::sample_volume<R>)(
        ctx, op, make_source<R>(ctx, input, input.shape()), grid, out);
  }
}

template <class T, int Rank>
void grid_sample_kernels<T, Rank>::input_gradient(context& ctx, const op_type& op,
                                                  const source<R, Rank>& upstream,
                                                  const source<R, Rank>& grid,
                                                  const sink<R, Rank>& d_input) {
  dims<Rank> strides = row_major(d_input.shape);
  // A band holds at least one row of the widest pixels.
  if constexpr (Rank == 4)
    strides = {0, 0, 0, std::min<int64_t>(d_input.shape[1], 512) + int64_t{cache_line / sizeof(R)}};
  if (!fits_32_bits(d_input.shape, strides)) {
    const R zero = 0;
    return sum_into(ctx, d_input, [&](const auto& sums) {
      generic_backward(ctx, op, upstream, view<const R, Rank>({}, &zero, d_input.shape, {}),
                       grid.whole(ctx), sums, ignored_gradient<Rank>{});
    });
  }
  if (sums_by_planes(op, upstream.shape, d_input))
    return planar_kernels<R, Rank - 2>::input_gradient(ctx, {op.axes, is_nearest(op)}, upstream,
                                                       grid, d_input);
  if constexpr (Rank == 4) {
    const auto* const passes = kernel_for(ctx, baseline::scattering<R>, avx2::scattering<R>);
    sum_in_bands(ctx, passes[static_cast<int>(op.options.mode)], op, upstream, grid, d_input);
  } else {
    kernel_for(ctx, baseline::volume_gradient<R>, avx2::volume_gradient<R>)(ctx, op, upstream, grid,
                                                                            d_input);
  }
}

template <class T, int Rank>
void grid_sample_kernels<T, Rank>::grid_gradient(context& ctx, const op_type& op,
                                                 const view<const T, Rank>& input,
                                                 const source<R, Rank>& upstream,
                                                 const source<R, Rank>& grid,
                                                 const sink<R, Rank>& d_grid) {
  if (!fits_32_bits(input.shape(), input.strides())) {
    return sum_into(ctx, d_grid, [&](const auto& sums) {
      generic_backward(ctx, op, upstream, read_elements<R>(input), grid.whole(ctx),
                       ignored_gradient<Rank>{}, sums);
    });
  }
  if (reads_by_planes(op, input, upstream.shape))
    return planar_kernels<T, Rank - 2>::grid_gradient(ctx, {op.axes, is_nearest(op)}, input,
                                                      upstream, grid, d_grid);
  if constexpr (Rank == 4) {
    const auto* const passes =
        kernel_for(ctx, baseline::grid_gradients<T, R>, avx2::grid_gradients<T, R>);
    grid_gradient_in_chunks(ctx, passes[static_cast<int>(op.options.mode)], op, input,
                            make_source<T>(ctx, input, input.shape()), upstream, grid, d_grid);
  } else {
    kernel_for(ctx, baseline::volume_grid_gradient<R>, avx2::volume_grid_gradient<R>)(
        ctx, op, make_source<R>(ctx, input, input.shape()), upstream, grid, d_grid);
  }
}

}  // namespace strida::detail::STRIDA_CPU
