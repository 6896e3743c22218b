#pragma once

// Gives a program its kernel and its copiers.

#include <algorithm>
#include <cstddef>
#include <strida/cpu/engine/pointwise/interface.hpp>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

/// Lengthens one row of each input to `width`, in rows `pitch` bytes apart. The extra elements
/// repeat real ones, so a user's functor never meets a value that it was not given.
[[gnu::noinline]] inline void pad_rows(std::byte* padded, int pitch, const kernel_rows* inputs,
                                       int count, int64_t row, int64_t cols, int64_t width) {
  for (int i = 0; i < count; ++i, padded += pitch) {
    const std::byte* const from = inputs[i].data + row * inputs[i].pitch;
    const int64_t bytes = cols * inputs[i].element_bytes;
    for (int64_t to = 0; to < width * inputs[i].element_bytes; ++to)
      padded[to] = to < bytes ? from[to] : padded[to - bytes];
  }
}

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/engine/pointwise/formula.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class Function>
inline constexpr bool is_polynomial =
    one_of<Function, fn::pow, fn::exp, fn::log, fn::sigmoid, fn::tanh, fn::sin, fn::cos, fn::tan,
           fn::asin, fn::acos, fn::atan, fn::atan2, fn::focal, fn::expm1, fn::log1p, fn::logaddexp,
           fn::sinh, fn::cosh, fn::asinh, fn::acosh, fn::atanh, fn::erf, fn::gelu>;
template <class Function, std::size_t By>
inline constexpr bool is_polynomial<fn::partial<Function, By>> = is_polynomial<Function>;

template <class Term>
inline constexpr bool has_polynomial = false;
template <class T, class Function, class... Terms>
inline constexpr bool has_polynomial<call_term<T, Function, Terms...>> =
    (is_polynomial<Function> && std::same_as<compute_t<T>, float>) ||
    (has_polynomial<Terms> || ...);

/// Rounding to bfloat16 takes several steps too. Other formulas wait for memory, and gain nothing
/// from wider vectors.
template <class Out, class Formula>
inline constexpr bool bound_by_arithmetic =
    (has_polynomial<Formula> || std::same_as<Out, bfloat16>)&&Formula::inputs <= 8;

template <class Out, class Formula>
block_kernel formula_kernel([[maybe_unused]] const context& ctx) {
  if constexpr (std::is_same_v<Formula, input_term<0, Out>>) {
    return nullptr;
  } else if constexpr (bound_by_arithmetic<Out, Formula>) {
    return kernel_for(ctx, baseline::run_formula<Out, Formula>, avx2::run_formula<Out, Formula>,
                      avx512::run_formula<Out, Formula>);
  } else {
    return kernel_for(ctx, baseline::run_formula<Out, Formula>, avx2::run_formula<Out, Formula>);
  }
}

// Every backward pass may zero a gradient, or add to one.
template <class T>
using sum_term = call_term<T, fn::add, input_term<0, T>, input_term<1, T>>;
#if defined(STRIDA_CPU_COMPILED)
extern template block_kernel formula_kernel<float, constant_term<float>>(const context&);
extern template block_kernel formula_kernel<float, sum_term<float>>(const context&);
#endif

template <std::size_t Bytes, std::size_t UsedSizes>
block_copier copier_if_used([[maybe_unused]] const context& ctx) {
  if constexpr ((UsedSizes & Bytes) != 0) {
    return copy_kernels<unsigned_of<Bytes>>::copier(ctx);
  } else {
    return nullptr;
  }
}

/// Refers to `compiled`, which must outlive the result.
template <class Out, class Formula>
loop_body body_of(const context& ctx, const program<Formula>& compiled) {
  constexpr std::size_t sizes = Formula::element_sizes | sizeof(Out);
  return {formula_kernel<Out, Formula>(ctx),
          {copier_if_used<1, sizes>(ctx), copier_if_used<2, sizes>(ctx),
           copier_if_used<4, sizes>(ctx), copier_if_used<8, sizes>(ctx)},
          &compiled.formula,
          compiled.operands,
          Formula::inputs,
          compiled.fused_slot};
}

}  // namespace strida::detail::STRIDA_CPU
