#pragma once

// What an emulated kernel's threads do together.

#include <cstdint>
#include <strida/core/float16.hpp>

#include "blocks.hpp"

namespace emulator {

struct lanes {
  static constexpr bool adds_to_any_memory = true;

  static void barrier() { emulator::barrier(); }
  static int warp_size() { return emulator::warp_size(); }
  static std::uint64_t ballot(bool vote) { return emulator::ballot(vote); }
  template <class T>
  static T shuffle_xor(T value, int mask) {
    using strida::detail::bit_cast;
    return static_cast<T>(
        bit_cast<double>(emulator::shuffle_xor(bit_cast<std::uint64_t, double>(value), mask)));
  }
  template <class T>
  static void atomic_add(T* address, T value) {
    *address += value;
  }
  template <class Real>
  static void atomic_add_real(Real* address, Real value, bool /*is_own*/) {
    *address += value;
  }
  static void atomic_or(std::uint32_t* address, std::uint32_t bits) { *address |= bits; }
  static std::int32_t atomic_max(std::int32_t* address, std::int32_t value) {
    const std::int32_t old = *address;
    *address = old < value ? value : old;
    return old;
  }
};

}  // namespace emulator
