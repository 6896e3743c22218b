#pragma once

#include <strida/cpu/kernels/roi_align/interface.hpp>
#include <strida/cpu/kernels/roi_align/sweep.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/roi_align/kernels.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
void roi_align_kernels<R>::pool(context& ctx, const roi_align_op<R>& op,
                                const view<const R, 2>& rois, const source<R, 5>& in,
                                const sink<R, 4>& out) {
  const workspace::scope scope(ctx.memory);
  kernel_for(ctx, baseline::pool_aligned<R>, avx2::pool_aligned<R>)(ctx, op, rois, in, out);
}

template <class R>
void roi_align_kernels<R>::spread(context& ctx, const roi_align_op<R>& op,
                                  const view<const R, 2>& rois, const source<R, 4>& upstream,
                                  const sink<R, 5>& d_input) {
  const workspace::scope scope(ctx.memory);
  kernel_for(ctx, baseline::spread_aligned<R>, avx2::spread_aligned<R>)(ctx, op, rois, upstream,
                                                                        d_input);
}

}  // namespace strida::detail::STRIDA_CPU
