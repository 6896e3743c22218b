#pragma once

// Arrays too large for the tuned kernels take the operator's own formulas.

#include <strida/cpu/kernels/sampling/grid_sample/bands.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/gather.hpp>
#include <strida/cpu/kernels/sampling/grid_sample/interface.hpp>
#include <strida/cpu/kernels/sampling/planar/interface.hpp>
#include <strida/cpu/primitives/bilinear.hpp>
#include <strida/cpu/primitives/generic.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sampling/grid_sample/kernels.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
planar_rule<R, 2> planar_rule_of(const grid_sample_op<R>& op) {
  return {op.axes, op.options.mode == interpolation::nearest};
}

template <class T, class R>
bool reads_by_planes(const grid_sample_op<R>& op, const view<const T, 4>& input,
                     const dims<4>& out) {
  const int64_t reads = plane_size(out) * (op.options.mode == interpolation::nearest ? 1 : 4);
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

template <class T>
void grid_sample_kernels<T>::sample(context& ctx, const grid_sample_op<R>& op,
                                    const view<const T, 4>& input, const source<R, 4>& grid,
                                    const sink<R, 4>& out) {
  if (!fits_32_bits(input.shape(), input.strides()))
    return generic_forward(ctx, op, out, input, grid.whole(ctx));
  if (reads_by_planes(op, input, out.shape))
    return planar_kernels<T, 2>::sample(ctx, planar_rule_of(op), input, grid, out);
  const auto* const passes = kernel_for(ctx, baseline::sampling<T, R>, avx2::sampling<T, R>);
  sample_in_chunks(ctx, passes[static_cast<int>(op.options.mode)], op, input,
                   make_source<T>(ctx, input, input.shape()), grid, out);
}

template <class T>
void grid_sample_kernels<T>::input_gradient(context& ctx, const grid_sample_op<R>& op,
                                            const source<R, 4>& upstream, const source<R, 4>& grid,
                                            const sink<R, 4>& d_input) {
  const int64_t widest_cell =
      std::min<int64_t>(d_input.shape[1], 512) + int64_t{cache_line / sizeof(R)};
  if (!fits_32_bits(d_input.shape, {0, 0, 0, widest_cell})) {
    const R zero = 0;
    return sum_into(ctx, d_input, [&](const auto& sums) {
      generic_backward(ctx, op, upstream, view<const R, 4>({}, &zero, d_input.shape, {}),
                       grid.whole(ctx), sums, ignored_gradient<4>{});
    });
  }
  if (sums_by_planes(op, upstream.shape, d_input))
    return planar_kernels<R, 2>::input_gradient(ctx, planar_rule_of(op), upstream, grid, d_input);
  const auto* const passes = kernel_for(ctx, baseline::scattering<R>, avx2::scattering<R>);
  sum_in_bands(ctx, passes[static_cast<int>(op.options.mode)], op, upstream, grid, d_input);
}

template <class T>
void grid_sample_kernels<T>::grid_gradient(context& ctx, const grid_sample_op<R>& op,
                                           const view<const T, 4>& input,
                                           const source<R, 4>& upstream, const source<R, 4>& grid,
                                           const sink<R, 4>& d_grid) {
  if (!fits_32_bits(input.shape(), input.strides())) {
    return sum_into(ctx, d_grid, [&](const auto& sums) {
      generic_backward(ctx, op, upstream, input, grid.whole(ctx), ignored_gradient<4>{}, sums);
    });
  }
  if (reads_by_planes(op, input, upstream.shape))
    return planar_kernels<T, 2>::grid_gradient(ctx, planar_rule_of(op), input, upstream, grid,
                                               d_grid);
  const auto* const passes = kernel_for(ctx, baseline::sloping<T, R>, avx2::sloping<T, R>);
  slopes_in_chunks(ctx, passes[static_cast<int>(op.options.mode)], op, input,
                   make_source<T>(ctx, input, input.shape()), upstream, grid, d_grid);
}

}  // namespace strida::detail::STRIDA_CPU
