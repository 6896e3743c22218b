#pragma once

// A team of lanes holds a short line in registers, and takes its best value again and again.

#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/kernels/ranking/topk/candidates.hpp>

namespace strida::detail::gpu {

template <class Gpu, class T>
struct few_best_kernel {
  using entry = ranked<order_key_t<T>>;
  static constexpr bool cooperative = true;
  static constexpr int held = 8;  // by a lane
  static constexpr int64_t longest = 32 * held;
  static constexpr int64_t most_wanted = 16;  // past which sorting the line is less work

  candidates<T> from;
  int64_t k;
  int32_t* places;
  int team_bits = bits_for(ceil_div(from.length, held));

  int64_t blocks() const { return ceil_div(from.lines << team_bits, block_threads); }

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const int64_t line = (block * block_threads + thread) >> team_bits;
    const int team = 1 << team_bits, member = thread & (team - 1);
    order_key_t<T> keys[held];
    unsigned left = 0;
    STRIDA_UNROLL
    for (int i = 0; i < held; ++i) {
      const bool present = line < from.lines && i * team + member < from.length;
      keys[i] = present ? from.key(line, i * team + member) : 0;
      left |= present ? 1U << i : 0;
    }
    STRIDA_NO_UNROLL
    for (int64_t slot = 0; slot < k; ++slot) {
      entry own{highest<order_key_t<T>>, highest<int32_t>};
      STRIDA_UNROLL
      for (int i = held - 1; i >= 0; --i) {
        if ((left >> i & 1U) != 0 && keys[i] <= own.key()) own = {keys[i], i * team + member};
      }
      const int32_t best = own.template least_in_team<Gpu>(team).index();
      if (left != 0 && best == own.index()) left ^= 1U << (best >> team_bits);
      if (member == 0 && line < from.lines)
        places[line * k + slot] = slot < from.length ? from.place(line, best) : -1;
    }
  }
};

}  // namespace strida::detail::gpu
