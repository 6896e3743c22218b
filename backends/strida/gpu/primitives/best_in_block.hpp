#pragma once

#include <strida/gpu/engine/kernel.hpp>

namespace strida::detail::gpu {

/// A block agrees on the greatest of its threads' values, and the least index among equals, with
/// one barrier. Two rounds in a row must take different turns of the shared memory.
template <class Gpu, class Real, int Threads = 512>
struct best_in_block {
  static constexpr int threads = Threads;
  static constexpr int team = 32;
  static constexpr int teams = threads / team;

  struct best {
    Real value;
    int32_t index;

    STRIDA_KERNEL void offer(const best& other) {
      if (other.value > value || (other.value == value && other.index < index)) *this = other;
    }
  };
  struct shared {
    best found[2][teams];
  };

  /// It loses to every other.
  STRIDA_KERNEL static best none() { return {-infinity<Real>, highest<int32_t>}; }

  STRIDA_KERNEL static best agree(int thread, best own, shared& staged, int64_t turn) {
    own = among(team, own);
    if (thread % team == 0) staged.found[turn % 2][thread / team] = own;
    Gpu::barrier();
    return among(teams, staged.found[turn % 2][thread % teams]);
  }

 private:
  STRIDA_KERNEL static best among(int lanes, best own) {
    STRIDA_UNROLL
    for (int step = lanes / 2; step > 0; step /= 2)
      own.offer({Gpu::shuffle_xor(own.value, step), Gpu::shuffle_xor(own.index, step)});
    return own;
  }
};

}  // namespace strida::detail::gpu
