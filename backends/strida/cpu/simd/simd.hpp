#pragma once

// A small vector layer over the GCC and Clang vector extensions. The libraries for this do not
// compile under nvcc, and these headers must be able to share a `.cu` file.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <strida/core/buffer.hpp>
#include <strida/core/checks.hpp>
#include <strida/core/dims.hpp>
#include <strida/core/element.hpp>
#include <strida/core/scalar_math.hpp>
#include <strida/cpu/config.hpp>
#include <strida/cpu/simd/copy_short.hpp>
#include <type_traits>
#include <utility>

namespace strida::detail::STRIDA_CPU {

// Each set's kernels lie in its namespace. Other processors have only the first.
namespace baseline {}
#if !STRIDA_CPU_AVX
namespace avx2 = baseline;
namespace avx512 = baseline;
#endif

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

/// For each set of lanes, their numbers and then the others', in four bits each.
template <int Lanes>
struct compress_table {
  static_assert(Lanes <= 8);
  std::uint32_t nibbles[1 << Lanes] = {};

  constexpr compress_table() {
    for (int chosen = 0; chosen < 1 << Lanes; ++chosen) {
      for (int i = 0, place = 0; i < 2 * Lanes; ++i) {
        if ((chosen >> i % Lanes & 1) != i / Lanes)
          nibbles[chosen] |= to_unsigned(i % Lanes) << 4 * place++;
      }
    }
  }
};
template <int Lanes>
inline constexpr compress_table<Lanes> compress_orders{};

// The vectors that the sets' traits name.
using f32x4 = vec<float, 4>;
using f32x8 = vec<float, 8>;
using f32x16 = vec<float, 16>;
using f64x2 = vec<double, 2>;
using f64x4 = vec<double, 4>;
using f64x8 = vec<double, 8>;
using i32x4 = vec<int32_t, 4>;
using i32x8 = vec<int32_t, 8>;
using i32x16 = vec<int32_t, 16>;
using i16x8 = vec<short, 8>;
using i16x16 = vec<short, 16>;
using u16x4 = vec<std::uint16_t, 4>;
using u16x8 = vec<std::uint16_t, 8>;
using u16x16 = vec<std::uint16_t, 16>;
using u8x4 = vec<std::uint8_t, 4>;
using u8x8 = vec<std::uint8_t, 8>;
using u8x16 = vec<std::uint8_t, 16>;
using u8x32 = vec<std::uint8_t, 32>;
using i64x2 = vec<long long, 2>;

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/simd/layer.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>
