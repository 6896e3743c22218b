#pragma once

// Vectors compare a line with the k-th best value so far, and the few that pass are ranked.

#include <algorithm>
#include <array>
#include <numeric>
#include <strida/cpu/engine/threads.hpp>
#include <strida/cpu/kernels/ranking/topk/interface.hpp>
#include <strida/cpu/kernels/ranking/topk/sorting.hpp>
#include <strida/cpu/primitives/best_values.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/ranking/topk/filter.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// The best few of a short line, where no limit is found in time to save the mispredicted branches.
template <int Few, class T>
void rank_without_branches(const topk_op<T>& op, const T* values, int64_t length, int32_t* places) {
  using entry = typename best_values<T>::entry;
  entry best[Few];
  std::fill_n(best, Few, ~entry{});
  for (int64_t place = 0; place < length; ++place) {
    entry ranked = entry{op.key(values[place])} << 32U | static_cast<entry>(place);
    STRIDA_UNROLL
    for (int i = 0; i < Few; ++i) {
      const entry change = (best[i] ^ ranked) & -static_cast<entry>(ranked < best[i]);
      best[i] ^= change;
      ranked ^= change;
    }
  }
  std::transform(best, best + Few, places, best_values<T>::place_of);
}

template <class T>
void topk_kernels<T>::rank(context& ctx, const topk_op<T>& op, const view<const T, 2>& lines,
                           const view<int32_t, 2>& places) {
  constexpr int64_t block = 1024;
  constexpr int64_t word = 64;
  const auto contenders = kernel_for(ctx, baseline::contenders<T>, avx2::contenders<T>);
  static constexpr std::array few{rank_without_branches<1, T>, rank_without_branches<2, T>,
                                  rank_without_branches<3, T>, rank_without_branches<4, T>,
                                  rank_without_branches<5, T>};
  const int64_t length = lines.extent(1);
  const int64_t k = std::min(places.extent(1), length);
  for (int64_t line = 0; line < lines.extent(0) && k < places.extent(1); ++line)
    std::fill_n(&places(line, 0) + k, places.extent(1) - k, -1);
  if (k > std::ssize(few) && k > length / 16) return sort_lines(ctx, op, lines, places, k);
  // Blocks are taken in a scattered order, or in a rising line every value would be a new best.
  const int64_t blocks = ceil_div(length, block);
  int64_t step = blocks * 618 / 1000 + 1;
  while (blocks > 0 && std::gcd(step, blocks) != 1) ++step;

  const team crew(ctx, lines.extent(0), lines.size() + 16 * places.size());
  const auto memory = crew.scratch<typename best_values<T>::entry>(best_values<T>::room_for(k));
  crew.run([&](int worker, int64_t line) {
    const T* const values = lines.data() + line * length;
    if (k > 0 && k <= std::ssize(few) && length <= 2 * word)
      return few[to_unsigned(k - 1)](op, values, length, &places(line, 0));
    best_values<T> best(memory[worker], k);
    for (int64_t turn = 0; turn < blocks; ++turn) {
      const int64_t begin = turn * step % blocks * block;
      for (int64_t first = begin; first < std::min(begin + block, length); first += word) {
        const int64_t count = std::min(word, length - first);
        std::uint64_t left = best.has_limit()
                                 ? contenders(values + first, count, values[best.limit()],
                                              op.largest, first < best.limit())
                                 : ~std::uint64_t{} >> (word - count);
        for (; left != 0; left &= left - 1) {
          const int64_t place = first + __builtin_ctzll(left);
          best.offer(op.key(values[place]), place);
        }
      }
    }
    best.write(&places(line, 0));
  });
}

}  // namespace strida::detail::STRIDA_CPU
