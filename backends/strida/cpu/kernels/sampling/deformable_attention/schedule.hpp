#pragma once

#include <strida/cpu/kernels/sampling/deformable_attention/interface.hpp>
#include <strida/cpu/primitives/bilinear.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/sampling/deformable_attention/kernels.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
void deformable_attention_kernels<R>::forward(context& ctx, const deformable_attention_op<R>& op,
                                              const attention_inputs<R>& in,
                                              const sink<R, 3>& out) {
  kernel_for(fitted_to<R>(ctx, in.value.shape[3]), baseline::attend<R>, avx2::attend<R>,
             avx512::attend<R>)(ctx, op, in, out);
}

template <class R>
void deformable_attention_kernels<R>::backward(context& ctx, const deformable_attention_op<R>& op,
                                               const attention_inputs<R>& in,
                                               const source<R, 3>& upstream,
                                               const attention_gradients<R>& gradients) {
  kernel_for(fitted_to<R>(ctx, in.value.shape[3]), baseline::differentiate_attention<R>,
             avx2::differentiate_attention<R>,
             avx512::differentiate_attention<R>)(ctx, op, in, upstream, gradients);
}

}  // namespace strida::detail::STRIDA_CPU
