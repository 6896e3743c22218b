#pragma once

#include <strida/gpu/engine/kernel.hpp>

namespace strida::detail::gpu {

template <class Count>
struct tally {
  Count earlier;  // in the threads before this one
  Count total;
};

/// Adds up a number from each of a block's threads. It lies in shared memory, and has barriers of
/// its own, before which and after which the block may use any other.
template <class Gpu, int Threads, class Count = int32_t>
struct block_scan {
  static constexpr int team = 32;
  Count totals[Threads / team];

  STRIDA_KERNEL tally<Count> operator()(int thread, Count own) {
    tally<Count> sums{0, own};
    STRIDA_UNROLL
    for (int step = 1; step < team; step *= 2) {
      const Count other = Gpu::shuffle_xor(sums.total, step);
      sums.earlier += (thread & step) != 0 ? other : 0;
      sums.total += other;
    }
    Gpu::barrier();
    if (thread % team == 0) totals[thread / team] = sums.total;
    Gpu::barrier();
    sums.total = 0;
    STRIDA_UNROLL
    for (int i = 0; i < Threads / team; ++i) {
      sums.earlier += (i + 1) * team <= thread ? totals[i] : 0;
      sums.total += totals[i];
    }
    return sums;
  }
};

}  // namespace strida::detail::gpu
