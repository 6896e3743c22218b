#pragma once

#include <cstdint>
#include <strida/core/config.hpp>
#include <type_traits>

namespace strida {
namespace detail {

/// `std::bit_cast` for host and device.
template <class To, class From>
STRIDA_HOST_DEVICE STRIDA_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// Narrows by rounding to odd, which makes a second rounding, to 16 bits, equal a direct one.
STRIDA_HOST_DEVICE inline float narrow_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (static_cast<double>(nearest) == value) return nearest;
  const bool too_far = value > 0 ? nearest > value : nearest < value;
  return bit_cast<float>((bit_cast<std::uint32_t>(nearest) - (too_far ? 1U : 0U)) | 1U);
}

/// IEEE binary16: 5 exponent bits, 10 fraction bits.
struct half_format {
  STRIDA_HOST_DEVICE static std::uint16_t encode(float value) {
#if defined(__CUDA_ARCH__)
    std::uint16_t code;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(code) : "f"(value));
    return code;
#elif defined(__HIP_DEVICE_COMPILE__)
    return bit_cast<std::uint16_t>(static_cast<_Float16>(value));
#else
    const auto bits = bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = bits & 0x7fffffffU;
    std::uint32_t code = 0;
    if (magnitude >= 0x47800000U) {
      code = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    } else if (magnitude < 0x38800000U) {
      // The last place of 0.5f is 2^-24, so the addition rounds as a subnormal half must.
      code = bit_cast<std::uint32_t>(bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
    } else {
      code = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13U) & 1U)) >> 13U;
    }
    return static_cast<std::uint16_t>(code | ((bits >> 16U) & 0x8000U));
#endif
  }

  STRIDA_HOST_DEVICE static float decode(std::uint16_t code) {
#if defined(__CUDA_ARCH__)
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(code));
    return value;
#elif defined(__HIP_DEVICE_COMPILE__)
    return bit_cast<_Float16>(code);
#else
    const std::uint32_t magnitude = code & 0x7fffU;
    const std::uint32_t rebias = magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U;
    const std::uint32_t bits =
        magnitude < 0x400U ? bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F)
                           : (magnitude << 13U) + rebias;
    return bit_cast<float>(bits | ((code & 0x8000U) << 16U));
#endif
  }
};

/// The upper 16 bits of a float.
struct bfloat16_format {
  STRIDA_HOST_DEVICE static std::uint16_t encode(float value) {
    const auto bits = bit_cast<std::uint32_t>(value);
    const bool nan = (bits & 0x7fffffffU) > 0x7f800000U;
    const std::uint32_t rounded = nan ? bits | 0x400000U : bits + 0x7fffU + ((bits >> 16U) & 1U);
    return static_cast<std::uint16_t>(rounded >> 16U);
  }

  STRIDA_HOST_DEVICE static float decode(std::uint16_t code) {
    return bit_cast<float>(static_cast<std::uint32_t>(code) << 16U);
  }
};

template <class Format>
class float16 {
 public:
  float16() = default;

  /// Rounds to nearest, ties to even.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  STRIDA_HOST_DEVICE float16(Number value) {
    if constexpr (std::is_same_v<Number, float>) {
      bits_ = Format::encode(value);
    } else {
      bits_ = Format::encode(narrow_to_odd(static_cast<double>(value)));
    }
  }

  /// The value, which a float always holds exactly.
  STRIDA_HOST_DEVICE operator float() const { return Format::decode(bits_); }

  /// The number that has these 16 bits.
  STRIDA_HOST_DEVICE static float16 from_bits(std::uint16_t bits) {
    float16 value;
    value.bits_ = bits;
    return value;
  }
  /// Its 16 bits.
  STRIDA_HOST_DEVICE std::uint16_t bits() const { return bits_; }

 private:
  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE's 16-bit float, laid out like CUDA's and PyTorch's. Arithmetic on it is done in float.
using half = detail::float16<detail::half_format>;
/// A 16-bit float with float's range and 8 bits of precision, laid out like CUDA's and PyTorch's.
/// Arithmetic on it is done in float.
using bfloat16 = detail::float16<detail::bfloat16_format>;

}  // namespace strida
