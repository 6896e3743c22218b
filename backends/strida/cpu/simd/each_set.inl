// Compiles the file that STRIDA_CPU_KERNELS names once for each instruction set, in that set's
// namespace. AVX-512 costs compile time, so a file asks for it by defining STRIDA_CPU_WITH_AVX512.
//
// Every function in the file, lambdas too, gets the set's target: a generic function that is only
// inlined into a targeted one passes vectors wrongly at -O0. GCC gives no target to a lambda that
// captures nothing, so such a lambda must not take or return vectors.

#undef STRIDA_FORMULA
#define STRIDA_FORMULA STRIDA_INLINE

#if STRIDA_CPU_X86
#define STRIDA_CPU_TRAITS "strida/cpu/simd/traits/sse2.inl"
#elif STRIDA_CPU_ARM
#define STRIDA_CPU_TRAITS "strida/cpu/simd/traits/neon.inl"
#else
#define STRIDA_CPU_TRAITS "strida/cpu/simd/traits/portable.inl"
#endif
namespace strida::detail::STRIDA_CPU::baseline {
#include STRIDA_CPU_KERNELS
}
#undef STRIDA_CPU_TRAITS

#if STRIDA_CPU_AVX
#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c")
#endif
#define STRIDA_CPU_TRAITS "strida/cpu/simd/traits/avx2.inl"
namespace strida::detail::STRIDA_CPU::avx2 {
#include STRIDA_CPU_KERNELS
}
#undef STRIDA_CPU_TRAITS
#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif

#if STRIDA_CPU_AVX && defined(STRIDA_CPU_WITH_AVX512)
#if defined(__clang__)
#pragma clang attribute push(                                                        \
        __attribute__((target("avx2,fma,f16c,avx512f,avx512dq,avx512bw,avx512vl"))), \
            apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c,avx512f,avx512dq,avx512bw,avx512vl")
#endif
#define STRIDA_CPU_TRAITS "strida/cpu/simd/traits/avx512.inl"
namespace strida::detail::STRIDA_CPU::avx512 {
#include STRIDA_CPU_KERNELS
}
#undef STRIDA_CPU_TRAITS
#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif

#undef STRIDA_CPU_KERNELS
#undef STRIDA_CPU_WITH_AVX512
#undef STRIDA_FORMULA
#define STRIDA_FORMULA STRIDA_SCALAR_FORMULA
