#pragma once

#include <cstdint>
#include <strida/core/element.hpp>

namespace strida::detail {

template <class T>
using order_key_t = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// Ascending keys are descending values. NaN comes first, as in PyTorch's sort, and zeros are
/// equal.
template <class T>
STRIDA_HOST_DEVICE order_key_t<T> descending_key(T value) {
  using bits = order_key_t<T>;
  constexpr bits sign = bits{1} << (8 * sizeof(T) - 1);
  if constexpr (floating<T>) {
    const bits code = value == 0 ? 0 : bit_cast<bits>(value);
    return value != value ? 0 : code >= sign ? code : sign - 1 - code;
  } else if constexpr (std::is_unsigned_v<T>) {
    return ~value;
  } else {
    return sign - 1 - static_cast<bits>(value);
  }
}

}  // namespace strida::detail
