#pragma once

// What an emulated kernel's threads do together.

#include <cstdint>
#include <cstring>

#include "blocks.hpp"

namespace emulator {

struct lanes {
  static constexpr bool adds_to_any_memory = true;

  static void barrier() { emulator::barrier(); }
  static int warp_size() { return emulator::warp_size(); }
  static std::uint64_t ballot(bool vote) { return emulator::ballot(vote); }
  template <class T>
  static T shuffle_xor(T value, int mask) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = emulator::shuffle_xor(bits, mask);
    std::memcpy(&value, &bits, sizeof value);
    return value;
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
