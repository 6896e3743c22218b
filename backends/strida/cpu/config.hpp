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
// Only the executor knows of OpenMP.
#define STRIDA_CPU_EXECUTOR STRIDA_CPU_NAME(STRIDA_CPU_THREADS, STRIDA_CPU_MARCH)
#define STRIDA_CPU STRIDA_CPU_NAME(cpu, STRIDA_CPU_MARCH)

// A GPU compiler's device passes discard host code, so they need not parse it twice.
#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define STRIDA_CPU_X86 1
#else
#define STRIDA_CPU_X86 0
#endif

#if defined(__aarch64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#define STRIDA_CPU_ARM 1
#else
#define STRIDA_CPU_ARM 0
#endif
