#pragma once

#include <cstddef>
#include <strida/core/dims.hpp>
#include <strida/cpu/config.hpp>

namespace strida::detail::STRIDA_CPU {

/// Copies up to `Limit` bytes, in at most two moves.
template <std::size_t Limit>
STRIDA_INLINE void copy_short(void* to, const void* from, int64_t bytes) {
  if constexpr (Limit > 1) {
    constexpr std::size_t size = Limit / 2;
    if (to_unsigned(bytes) < size) return copy_short<size>(to, from, bytes);
    __builtin_memcpy(to, from, size);
    __builtin_memcpy(static_cast<char*>(to) + bytes - size,
                     static_cast<const char*>(from) + bytes - size, size);
  }
}

}  // namespace strida::detail::STRIDA_CPU
