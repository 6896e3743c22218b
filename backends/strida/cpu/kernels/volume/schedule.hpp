#pragma once

#include <strida/cpu/engine/generic.hpp>
#include <strida/cpu/kernels/volume/interface.hpp>
#include <strida/cpu/primitives/bilinear.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/volume/tasks.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class T>
void volume_kernels<T>::sample(context& ctx, const sample_volume_op<R>& op,
                               const view<const T, 5>& input, const source<R, 5>& grid,
                               const sink<R, 5>& out) {
  if (!baseline::volume_tasks<R>::suit(input.shape(), out.shape))
    return generic_forward(ctx, op, out, read_elements<R>(input), grid.whole(ctx));
  kernel_for(ctx, baseline::sample_volume<R>, avx2::sample_volume<R>)(
      ctx, op, make_source<R>(ctx, input, input.shape()), grid, out);
}

template <class T>
void volume_kernels<T>::input_gradient(context& ctx, const sample_volume_op<R>& op,
                                       const source<R, 5>& upstream, const source<R, 5>& grid,
                                       const sink<R, 5>& d_input) {
  if (!baseline::volume_tasks<R>::suit(d_input.shape, upstream.shape)) {
    return sum_into(ctx, d_input, [&](const auto& sums) {
      generic_backward(ctx, op, upstream, view<const R, 5>(), grid.whole(ctx), sums,
                       ignored_gradient<5>{});
    });
  }
  kernel_for(ctx, baseline::volume_gradient<R>, avx2::volume_gradient<R>)(ctx, op, upstream, grid,
                                                                          d_input);
}

template <class T>
void volume_kernels<T>::grid_gradient(context& ctx, const sample_volume_op<R>& op,
                                      const view<const T, 5>& input, const source<R, 5>& upstream,
                                      const source<R, 5>& grid, const sink<R, 5>& d_grid) {
  if (!baseline::volume_tasks<R>::suit(input.shape(), upstream.shape)) {
    return sum_into(ctx, d_grid, [&](const auto& sums) {
      generic_backward(ctx, op, upstream, read_elements<R>(input), grid.whole(ctx),
                       ignored_gradient<5>{}, sums);
    });
  }
  kernel_for(ctx, baseline::volume_slopes<R>, avx2::volume_slopes<R>)(
      ctx, op, make_source<R>(ctx, input, input.shape()), upstream, grid, d_grid);
}

}  // namespace strida::detail::STRIDA_CPU
