#pragma once

// A program may mix files built with and without OpenMP, or with different -march. The linker keeps
// one copy of each inline function, so the CPU backend's namespaces are named after both.

#if defined(_OPENMP)
#define STRIDA_CPU_THREADS omp
#else
#define STRIDA_CPU_THREADS serial
#endif

// strida::cpu_compiled defines STRIDA_CPU_COMPILED. Each `interface.hpp` then only declares its
// kernels, and the `library.cpp` beside it defines them, for files of any -march.
#if defined(STRIDA_CPU_COMPILED)
#define STRIDA_CPU_DEFINITION
#else
#define STRIDA_CPU_DEFINITION inline
#endif

// On Windows, GCC aligns the stack to 16 bytes, and yet moves AVX vectors there with instructions
// that need 32 (its bug 54412). The assembler can replace those, but no header can ask it to. So
// AVX is left out until STRIDA_MINGW_AVX says that the assembler has been asked, as strida::cpu
// does.
#if defined(_WIN32) && defined(__x86_64__) && !defined(__clang__) && !defined(STRIDA_MINGW_AVX)
#define STRIDA_CPU_WITHOUT_AVX
#if defined(__AVX__)
#error \
    "strida: AVX is safe under MinGW only with -Wa,-muse-unaligned-vector-move -DSTRIDA_MINGW_AVX"
#endif
#endif

#if defined(STRIDA_CPU_COMPILED)
#define STRIDA_CPU_MARCH compiled
#elif defined(__AVX512F__)
#define STRIDA_CPU_MARCH avx512
#elif defined(__AVX2__)
#define STRIDA_CPU_MARCH avx2
#elif defined(__AVX__)
#define STRIDA_CPU_MARCH avx
#elif defined(__SSE4_1__)
#define STRIDA_CPU_MARCH sse4
#elif defined(__ARM_FEATURE_SVE)
#define STRIDA_CPU_MARCH sve
#else
#define STRIDA_CPU_MARCH base
#endif

#define STRIDA_CPU_PASTE(prefix, march) prefix##_##march
#define STRIDA_CPU_NAME(prefix, march) STRIDA_CPU_PASTE(prefix, march)
#if defined(STRIDA_CPU_WITHOUT_AVX)
#define STRIDA_CPU_SETS STRIDA_CPU_NAME(STRIDA_CPU_MARCH, without_avx)
#else
#define STRIDA_CPU_SETS STRIDA_CPU_MARCH
#endif
// Only the executor knows of OpenMP.
#define STRIDA_CPU_EXECUTOR STRIDA_CPU_NAME(STRIDA_CPU_THREADS, STRIDA_CPU_SETS)
#define STRIDA_CPU STRIDA_CPU_NAME(cpu, STRIDA_CPU_SETS)

// A GPU compiler's device passes discard host code, so they need not parse it twice.
#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define STRIDA_CPU_X86 1
#else
#define STRIDA_CPU_X86 0
#endif

// Whether the kernels are also compiled for AVX2 and AVX-512.
#if STRIDA_CPU_X86 && !defined(STRIDA_CPU_WITHOUT_AVX)
#define STRIDA_CPU_AVX 1
#else
#define STRIDA_CPU_AVX 0
#endif

#if defined(__aarch64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define STRIDA_CPU_ARM 1
#else
#define STRIDA_CPU_ARM 0
#endif
