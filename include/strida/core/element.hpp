#pragma once

// The element types of expressions, how they combine, and how they convert.

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <strida/core/float16.hpp>
#include <type_traits>

namespace strida::detail {

using std::int32_t;
using std::int64_t;

template <class T, class... Choices>
concept one_of = (std::same_as<T, Choices> || ...);

template <class T>
concept narrow_float = one_of<T, half, bfloat16>;

template <class T>
concept floating = narrow_float<T> || one_of<T, float, double>;

template <class T>
concept small_signed = one_of<T, std::int8_t, std::int16_t>;

/// The unsigned types that are computed as they are, and so wrap below 0.
template <class T>
concept wide_unsigned = one_of<T, unsigned, unsigned long, unsigned long long>;

template <class T>
concept element = floating<T> || small_signed<T> || wide_unsigned<T> ||
                  one_of<T, bool, std::uint8_t, std::uint16_t, int, long, long long>;

/// The type in which values stored as T are computed.
template <class T>
using compute_t = std::conditional_t<narrow_float<T>, float,
                                     std::conditional_t<(sizeof(T) < sizeof(int)), int, T>>;

/// The type in which pixels stored as T are blended.
template <class T>
using blend_t = std::conditional_t<std::same_as<T, double>, double, float>;

template <class A, class B>
constexpr auto promote() {
  if constexpr (floating<A> != floating<B>) {
    return std::conditional_t<floating<A>, A, B>{};
  } else if constexpr (std::same_as<A, bool>) {
    return B{};
  } else if constexpr (narrow_float<A> && narrow_float<B> && !std::same_as<A, B>) {
    return float{};
  } else if constexpr (std::signed_integral<A> && std::is_unsigned_v<B> && !std::same_as<B, bool> &&
                       sizeof(B) >= sizeof(A)) {
    using wide = std::conditional_t<sizeof(B) == 4, int64_t, double>;
    using narrow = std::conditional_t<sizeof(B) == 1, std::int16_t, int>;
    return std::conditional_t<(sizeof(B) < 4), narrow, wide>{};
  } else if constexpr (std::is_unsigned_v<A> && std::signed_integral<B>) {
    return promote<B, A>();
  } else {
    return std::conditional_t<(sizeof(A) >= sizeof(B)), A, B>{};
  }
}

/// A floating type beats an integer, the wider beats the narrower, and half with bfloat16 is float.
/// A signed and an unsigned integer give a type that holds both, or where none does, double.
template <class A, class B>
using promote_t = decltype(promote<A, B>());

template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest = std::numeric_limits<T>::max();
template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

/// Whether every value of the integer type `From` is one of the integer type `To`.
template <class To, class From>
inline constexpr bool holds_all =
    std::numeric_limits<To>::digits >= std::numeric_limits<From>::digits &&
    (std::is_signed_v<To> || std::is_unsigned_v<From>);

/// Rounds to nearest, ties to even. Integer results saturate, and NaN becomes 0. Anything but
/// zero is true.
template <class To, class From>
STRIDA_HOST_DEVICE STRIDA_INLINE To convert(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (narrow_float<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (floating<To> || std::same_as<To, bool>) {
    return static_cast<To>(value);
  } else if constexpr (floating<From>) {
    if (value >= static_cast<From>(highest<To>)) return highest<To>;
    if (value <= static_cast<From>(lowest<To>)) return lowest<To>;
    return value == value ? static_cast<To>(std::rint(value)) : To{};
  } else if constexpr (holds_all<To, From>) {
    return static_cast<To>(value);
  } else {
    if constexpr (std::is_signed_v<From>) {
      if (value < 0) return value < int64_t{lowest<To>} ? lowest<To> : static_cast<To>(value);
    }
    return static_cast<std::uint64_t>(value) > highest<To> ? highest<To> : static_cast<To>(value);
  }
}

}  // namespace strida::detail
