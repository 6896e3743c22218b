#pragma once

// A small vector layer over the GCC and Clang vector extensions. The libraries for this do not
// compile under nvcc, and these headers must be able to share a `.cu` file.

#include <cmath>
#include <cstring>
#include <strida/core/scalar_math.hpp>
#include <strida/cpu/threads.hpp>
#include <type_traits>
#include <utility>

namespace strida::detail::STRIDA_CPU {

template <class T, int Lanes>
struct vector_of {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};

template <class T, int Lanes>
using vec = typename vector_of<T, Lanes>::type;

template <class V>
using lane_t = std::remove_cvref_t<decltype(std::declval<V&>()[0])>;

template <class V>
inline constexpr int lanes_of = sizeof(V) / sizeof(lane_t<V>);

/// A vector with the lane count of V and lanes of type T.
template <class T, class V>
using rebind = vec<T, lanes_of<V>>;

template <std::size_t Bytes>
using unsigned_of =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;

/// What comparing two V gives: all ones in the lanes where the comparison holds.
template <class V>
using mask_t = rebind<std::make_signed_t<unsigned_of<sizeof(lane_t<V>)>>, V>;

/// The lane type that holds a T as it lies in memory.
template <class T>
using stored_lane_t = std::conditional_t<(sizeof(T) < 4), unsigned_of<sizeof(T)>, T>;

/// V, or its unsigned form if its lanes are integers.
template <class V>
using modular_t = rebind<formula::modular_t<lane_t<V>>, V>;

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/simd/lanes.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/simd/memory.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/simd/math.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
#define STRIDA_CPU_KERNELS "strida/cpu/simd/trigonometry.inl"
#include <strida/cpu/simd/each_instruction_set.inl>
