#pragma once

#if defined(_MSC_VER) && !defined(__clang__)
#error "strida needs GCC's vector extensions, which MSVC lacks: compile with MinGW or with Clang"
#endif

// A missing header stops the compiler, where #error would let thousands of lines follow.
#if __cplusplus < 202002L
#include "strida needs C++20: compile with -std=c++20"
#endif
// A GPU compiler's device passes have no exceptions, and discard the code that throws. A missing
// file stops the compiler at once, where #error would be followed by one error for each `throw`.
#if !defined(__cpp_exceptions) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#include "strida needs exceptions: compile without -fno-exceptions, and under clang-cl with -EHsc"
#endif

// <windows.h> makes macros of these, which would break every call of strida::min and strida::max.
#if defined(_WIN32)
#undef min
#undef max
#if !defined(NOMINMAX)
#define NOMINMAX
#endif
#endif

#include <strida/version.hpp>

#if defined(__CUDACC__) || defined(__HIP__)
#define STRIDA_HOST_DEVICE __attribute__((host)) __attribute__((device))
#define STRIDA_DEVICE __attribute__((device))
#else
#define STRIDA_DEVICE
/// Marks a function that a GPU may run too, such as a member of a functor for `map` or `custom`.
/// Under a host compiler it is empty.
#define STRIDA_HOST_DEVICE
#endif

// Precedes a host/device template that calls a function it is given, which may belong to one side.
#if defined(__NVCC__)
#define STRIDA_CALLS_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define STRIDA_CALLS_EITHER_SIDE
#endif

// nvcc only warns when a host/device function calls a host one (20011), or a constexpr one (20013),
// and then builds a kernel that does nothing. From the first of these on that is an error, up to
// the second, if it follows.
#if defined(__NVCC__)
#define STRIDA_BEGIN_DEVICE_CALLS \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_error 20011, 20013")
#define STRIDA_END_DEVICE_CALLS _Pragma("nv_diagnostic pop")
#else
#define STRIDA_BEGIN_DEVICE_CALLS
#define STRIDA_END_DEVICE_CALLS
#endif

// For the small functions that kernels are made of, where a call would cost more than the body.
#define STRIDA_INLINE inline __attribute__((always_inline))
// The same for a lambda; it goes after the parameters.
#define STRIDA_INLINE_LAMBDA __attribute__((always_inline))

// Unrolls a loop of constant length, so that the arrays it indexes live in registers.
#if defined(__clang__) || defined(__CUDA_ARCH__)
#define STRIDA_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define STRIDA_UNROLL _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 16")
#else
#define STRIDA_UNROLL _Pragma("GCC unroll 16")
#endif

#if defined(__clang__) || defined(__CUDA_ARCH__)
#define STRIDA_NO_UNROLL _Pragma("unroll 1")
#else
#define STRIDA_NO_UNROLL
#endif
