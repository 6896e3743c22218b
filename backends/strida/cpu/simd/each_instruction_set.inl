// Compiles the file that STRIDA_CPU_KERNELS names once for each instruction set, in that set's
// namespace. Every function in it, lambdas too, gets the set's target: a generic function that is
// only inlined into a targeted one passes vectors wrongly at -O0. GCC gives no target to a lambda
// that captures nothing, so such a lambda must not take or return vectors.

#undef STRIDA_FORMULA
#define STRIDA_FORMULA STRIDA_INLINE

#define STRIDA_CPU_AVX2 0
namespace strida::detail::STRIDA_CPU::baseline {
#include STRIDA_CPU_KERNELS
}
#undef STRIDA_CPU_AVX2

#if STRIDA_CPU_X86
#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c")
#endif

#define STRIDA_CPU_AVX2 1
namespace strida::detail::STRIDA_CPU::avx2 {
#include STRIDA_CPU_KERNELS
}
#undef STRIDA_CPU_AVX2

#if defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif

#undef STRIDA_CPU_KERNELS
#undef STRIDA_FORMULA
#define STRIDA_FORMULA STRIDA_SCALAR_FORMULA
